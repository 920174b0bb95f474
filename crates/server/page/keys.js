// The keyboard, and the second click of a double one.

import { undo } from "./actions.js";
import { isOnScreen, rows } from "./place.js";
import { state } from "./state.js";

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key, ctrlKey, metaKey, altKey, shiftKey, repeat, target } = event;
  if (!(target instanceof HTMLElement) || target.matches("textarea, select, input:not([type=checkbox])")) return;
  if ((ctrlKey || metaKey) && !shiftKey && key.toLowerCase() === "z") {
    event.preventDefault();
    if (!repeat && !state.question) undo(state.deeds.at(-1));
  }
  if (ctrlKey || metaKey || altKey || document.querySelector("dialog")) return;
  const [all, focused] = [rows(), rows(":focus-within").at(-1)];
  if (key === "j" || key === "k") {
    const at = focused ? all.indexOf(focused) + (key === "j" ? 1 : -1) : all.findIndex(isOnScreen);
    return all[at]?.focus();
  }
  // A key acts only on the card that the user can see has the focus.
  const control =
    focused && isOnScreen(focused) && /^[a-z]$/.test(key) && focused.querySelector(`[aria-keyshortcuts="${key}"]`);
  if (!(control instanceof HTMLElement) || repeat) return;
  event.preventDefault();
  control.click();
}

export function watchKeys() {
  addEventListener("keydown", onKey);
  // By the second click, something else may lie under the pointer.
  const onClick = (/** @type {MouseEvent} */ event) => {
    if (event.detail < 2 || !(event.target instanceof Element && event.target.closest("button, a"))) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", onClick, { capture: true });
}
