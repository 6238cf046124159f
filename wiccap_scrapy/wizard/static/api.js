// The server's API. Requests that depend on the session go through one queue, in the order that the user acted.

import { $ } from "./dom.js";

const token = new URLSearchParams(location.search).get("token") ?? "";
let holds = 0;
let lastInQueue = Promise.resolve();

export class ApiError extends Error {
  constructor(message, { conflict = false, offline = false, stale = false } = {}) {
    super(message);
    Object.assign(this, { conflict, offline, stale });
  }
}

export const isBusy = () => holds > 0;

/** Marks the app as busy until the returned function is called. */
export function hold() {
  holds += 1;
  document.body.dataset.busy = true;
  // A task later, so that whatever awaited the work can start its next step with no idle gap.
  return () => setTimeout(() => (document.body.dataset.busy = --holds > 0));
}

/** Sends at once: a GET if there is no body. */
export async function request(route, body, headers = {}) {
  let response, text;
  try {
    response = await fetch(`/api/${route}`, {
      method: body ? "POST" : "GET",
      headers: { "X-Wiccap-Token": token, "Content-Type": "application/json", ...headers },
      body: body && JSON.stringify(body),
    });
    text = await response.text();
  } catch {
    response = null;
  }
  const offline = !response || [401, 403].includes(response.status);
  $("offline").hidden = !offline;
  if (offline) throw new ApiError("The wizard's server doesn't answer.", { offline });
  const answer = response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : {};
  if (response.ok) return answer;
  throw new ApiError(
    answer.error ?? `The wizard failed (HTTP ${response.status}). Its terminal has the details.`,
    answer,
  );
}

/** Runs the work after all that was queued before it. */
export function enqueue(work) {
  const release = hold();
  const result = lastInQueue.then(work);
  lastInQueue = result.catch(() => {}).then(release);
  return result;
}

export const ask = (route, body) => enqueue(() => request(route, body));

export const downloadUrl = (route, query) => `/api/${route}?${new URLSearchParams({ ...query, token })}`;
