// The server's State, which every pane draws, and the actions that replace it.

import { ApiError, enqueue, request } from "./api.js";
import { clearError, say, showError } from "./notices.js";

export let state = null;
export let nodes = new Map();
const listeners = [];

export const onState = (listener) => listeners.push(listener);
export const selectedNode = () => nodes.get(state.selected);
export const parentId = (id) => id.split(".").slice(0, -1).join(".");
export const positionOf = (id) => Number(id.split(".").at(-1));
export const isWithin = (id, ancestor) => ancestor === "" || `${id}.`.startsWith(`${ancestor}.`);

function* walk(node) {
  yield [node.id, node];
  for (const child of node.children) yield* walk(child);
}

/**
 * Sends an action and draws its State; throws if it is refused. Node ids shift with edits, so `body` may be a
 * function, which is called when the request's turn comes. If it returns null, nothing is sent.
 */
export function change(route, body) {
  return enqueue(async () => {
    const payload = typeof body === "function" ? body() : body;
    if (payload === null) return;
    const previous = state;
    state = await request(route, payload);
    nodes = new Map(walk(state.tree));
    say(state.message);
    for (const listener of listeners) listener(state, previous, route);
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
