// The assistant toolbar, and which tool the next pick goes to.

import { ApiError } from "./api.js";
import { copyStructure, suggest } from "./assistant-dialogs.js";
import { shownPage } from "./browser.js";
import { $, fill, h, roving } from "./dom.js";
import { fillForm } from "./form-dialog.js";
import { icon } from "./icons.js";
import { showError, withProgress } from "./notices.js";
import { chooseType, ensureReached } from "./page-dialogs.js";
import { act, onState, selectedNode, state } from "./store.js";

const toggleRender = async () =>
  (await ensureReached()) && withProgress("Fetching…", () => act("render", () => ({ on: !state.page?.rendered })));
const scroll = () => withProgress("Scrolling in a browser…", () => act("scroll"));

const GROUPS = [
  {
    region: { label: "Extract Region", icon: "Region", hint: "Click the area that holds the list." },
    record: { label: "Extract Record", icon: "Record", hint: "Click one entry of the list." },
    item: { label: "Extract Item", icon: "Item", hint: "Click a value, or drag over a part of its text." },
    refine: { label: "Refine", icon: "target", hint: "Click a wrong match to drop it, or a missed one to add it." },
    type: { label: "Value type", icon: "type", hint: "Read the Item as a number, a date or Markdown.", run: chooseType },
  },
  {
    sections: { label: "Extract Sections", icon: "sections", hint: "Click a link in the menu." },
    copy: { label: "Copy Structure", icon: "copy", hint: "Give other Sections this one's nodes.", run: copyStructure },
  },
  {
    follow: { label: "Follow link", icon: "link", hint: "Click the link to follow." },
    next: { label: "Next page", icon: "next", hint: "Click the link or button for the list's next page." },
    more: { label: "Load more", icon: "plus", hint: "Click the button that adds to the list." },
    scroll: { label: "Scroll", icon: "download", hint: "Scroll until the list stops growing.", run: scroll },
    form: { label: "Fill form", icon: "form", hint: "Click anywhere in the form or login." },
    render: { label: "Render with JavaScript", icon: "bolt", hint: "Load this page in Chromium.", run: toggleRender },
  },
  { suggest: { label: "Suggest", icon: "spark", hint: "Infer a rule for this page or the site.", run: suggest } },
];
const TOOLS = Object.assign({}, ...GROUPS, { hide: { hint: "Click what is in the way. The rule is not changed." } });
const PICK_TOOLS = Object.keys(TOOLS).filter((name) => !TOOLS[name].run);
const CONTROL_TOOLS = ["sections", "follow", "next", "more"];
const NUMBERED_TOOLS = PICK_TOOLS.filter((name) => !["more", "hide"].includes(name));
const listeners = [];
let inspecting = false;

export let armed = null;
export const isPicking = () => armed !== null || inspecting;
export const wantsControl = () => CONTROL_TOOLS.includes(armed);
export const onToolChange = (listener) => listeners.push(listener);

function drawHint() {
  const subject = armed === "refine" ? `Refining the ${selectedNode().kind} ${selectedNode().name}. ` : "";
  $("hint").textContent = armed ? `${subject}${TOOLS[armed].hint}  ↑ widens, Esc stops.` : "";
}

export function arm(tool) {
  armed = tool;
  for (const name of PICK_TOOLS) $(`tool-${name}`).ariaPressed = name === armed;
  $("mode-pick").ariaPressed = isPicking();
  $("mode-browse").ariaPressed = !isPicking();
  $("viewport").classList.toggle("armed", armed !== null);
  drawHint();
  for (const listener of listeners) listener();
}

/** Gives the armed tool a pick: {element, text} from the page, or {span} from the source. */
export async function applyTool(pick) {
  const [tool, page] = [armed, shownPage];
  // A login form need not be on a page that the rule leads to.
  if (tool !== "form" && state.page?.reached === false && !(await ensureReached())) return;
  // The next tool is armed at once, so that a quick second click isn't lost or taken for this tool.
  const following = ["record", "item"].includes(tool) ? "item" : null;
  arm(following);
  const body = () => {
    if (state.page?.id !== page) throw new ApiError("The page changed before that pick was applied. Pick again.");
    return { tool, ...pick };
  };
  const send = () => (tool === "form" ? fillForm(pick.element) : act("pick", body));
  const worked = await (["next", "more"].includes(tool) ? withProgress("Trying it…", send) : send());
  if (!worked && armed === following) arm(tool);
}

function press(name) {
  if (TOOLS[name].run) return TOOLS[name].run();
  if (!state?.page?.view) return showError(new Error("There is no page to pick from. Type its address first."));
  arm(name);
  $("frame").focus();
}

export const pressNumber = (number) => press(NUMBERED_TOOLS[number - 1]);

function button([name, tool]) {
  const number = NUMBERED_TOOLS.indexOf(name) + 1;
  const title = number ? `${tool.hint} (Alt+${number})` : tool.hint;
  return h("button", { id: `tool-${name}`, title, onclick: () => press(name) }, icon(tool.icon), tool.label);
}

fill(
  $("tools"),
  GROUPS.map((group) => h("div", { class: "group" }, Object.entries(group).map(button))),
);
roving($("tools"));
arm(null);

$("tool-hide").addEventListener("click", () => (armed === "hide" ? arm(null) : press("hide")));
$("mode-browse").addEventListener("click", () => {
  inspecting = false;
  arm(null);
});
$("mode-pick").addEventListener("click", () => {
  inspecting = true;
  arm(armed);
});

onState(({ page }, _, route) => {
  drawHint();
  $("tool-render").ariaPressed = Boolean(page?.rendered);
  if (["new", "open", "draft/open", "skeleton"].includes(route)) arm(null);
});
