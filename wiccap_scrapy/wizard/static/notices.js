// Messages in the status bar, and errors above it.

import { isBusy, request } from "./api.js";
import { $ } from "./dom.js";

export function say(text) {
  $("message").textContent = $("message").title = text ?? "";
}

export function showError(error) {
  if (error.offline) return; // It has a banner of its own.
  $("failure").hidden = false;
  $("error").textContent = error.message;
}

export function clearError() {
  $("failure").hidden = true;
  $("error").textContent = "";
}

/** Shows the server's progress until the work ends. */
export async function withProgress(text, work) {
  let running = true;
  say(text);
  const timer = setInterval(async () => {
    const progress = await request("progress").catch(() => null);
    if (running && isBusy() && progress?.text) say(progress.text);
  }, 400);
  try {
    return await work();
  } finally {
    running = false;
    clearInterval(timer);
  }
}

$("dismiss").addEventListener("click", clearError);
