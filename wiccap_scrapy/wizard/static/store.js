// The server's State, which every pane draws, and the actions that replace it.

import { ApiError, enqueue, request } from "./api.js";
import { clearError, say, showError } from "./notices.js";

export let state = null;
export let nodes = new Map();
const listeners = [];
let lastRefusal = null; // For being stale.

export const onState = (listener) => listeners.push(listener);
export const selectedNode = () => nodes.get(state.selected);
export const parentId = (id) => id.split(".").slice(0, -1).join(".");
export const positionOf = (id) => Number(id.split(".").at(-1));
export const isWithin = (id, ancestor) => ancestor === "" || `${id}.`.startsWith(`${ancestor}.`);

function* walk(node) {
  yield [node.id, node];
  for (const child of node.children) yield* walk(child);
}

function draw(fresh, route) {
  const previous = state;
  state = fresh;
  nodes = new Map(walk(state.tree));
  // A pick's message says what was found and what to do next, so it outlasts the naming of the new node.
  if (state.message || route !== "node/rename" || !previous?.rename) say(state.message);
  for (const listener of listeners) listener(state, previous, route);
}

/**
 * Sends an action and draws its State; throws if it is refused. Node ids shift with edits, so `body` may be a
 * function, which is called when the request's turn comes. If it returns null, nothing is sent.
 *
 * If another tab has changed what this one shows, the action is refused, and so are those queued behind it.
 */
export function change(route, body) {
  const known = lastRefusal;
  return enqueue(async () => {
    const payload = typeof body === "function" ? body() : body;
    if (payload === null) return;
    if (payload && lastRefusal !== known) throw lastRefusal;
    try {
      draw(await request(route, payload, payload && state ? { "X-Wiccap-Revision": state.revision } : {}), route);
    } catch (error) {
      if (error.stale) {
        const fresh = await request("state");
        lastRefusal = error;
        draw(fresh, "state");
      }
      throw error;
    }
  });
}

/** As `change`, but shows a refusal to the user. Resolves to whether it worked. */
export function act(route, body = {}) {
  clearError();
  return reported(change(route, body));
}

export const refresh = () => reported(change("state"));

export async function reported(work) {
  try {
    await work;
    return true;
  } catch (error) {
    if (!(error instanceof ApiError)) reportError(error);
    say("");
    showError(error);
    return false;
  }
}
