// Keeps the user's place when the page is drawn again: the row under the pointer, the focus, and the scroll position.

import { page } from "./address.js";
import { hasLoaded } from "./server.js";
import { settleFor, state } from "./state.js";

const NOTICING_MILLISECONDS = 1200;

let drawnPage = "";
/** Where to scroll once the answers are there. @type {number | undefined} */
let owedScroll = history.state?.scroll;
/** @type {HTMLElement | null} */
let opener = null;
let saving = 0;

/** @returns {HTMLElement[]} */
export const rows = (condition = "") => [
  .../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(`main [data-row]${condition}`)),
];
const top = (/** @type {Element} */ element) => element.getBoundingClientRect().top;

/** @param {Element} element */
export function isOnScreen(element) {
  const box = element.getBoundingClientRect();
  return box.bottom > 0 && box.top < innerHeight;
}

export function watchScrolling() {
  history.scrollRestoration = "manual";
  const save = () => owedScroll === undefined && history.replaceState({ scroll: scrollY }, "");
  addEventListener("scroll", () => {
    clearTimeout(saving);
    saving = window.setTimeout(save, 100);
  });
  addEventListener("click", save, { capture: true });
  addEventListener("popstate", () => {
    clearTimeout(saving);
    if (page() === drawnPage) return;
    owedScroll = history.state?.scroll ?? 0;
    document.querySelector("main")?.focus({ preventScroll: true });
  });
}

/** @param {() => void} draw */
export function keepingPlace(draw) {
  const [active, hadDialog] = [/** @type {HTMLElement} */ (document.activeElement), document.querySelector("dialog")];
  const [pointed, focused] = [rows(":hover").at(-1), rows(":focus-within").at(-1)];
  const wasSettling = state.isSettling;
  const [isSamePage, focusedAt] = [page() === drawnPage, focused ? rows().indexOf(focused) : -1];
  const anchors = isSamePage
    ? [pointed, ...(scrollY > 0 ? rows().filter(isOnScreen) : [])].flatMap((row) => row ?? [])
    : [];
  const tops = anchors.map(top);

  draw();
  drawnPage = page();
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  if (!isSamePage) main.style.minHeight = "";

  const at = anchors.findIndex((row) => row.isConnected);
  const moved = at < 0 ? 0 : top(anchors[at]) - tops[at];
  if (Math.abs(moved) >= 1) {
    // A short page has no room to scroll in.
    main.style.minHeight = `${scrollY + moved + innerHeight - (top(main) + scrollY)}px`;
    scrollBy(0, moved);
  }
  const hasSlipped = isSamePage && pointed && (!pointed.isConnected || Math.abs(top(pointed) - tops[0]) > 2);
  if (hasSlipped && !state.isSettling) settleFor(NOTICING_MILLISECONDS);

  const hasDialog = document.querySelector("dialog");
  if (hasDialog && !hadDialog) opener = active;
  if (hadDialog && !hasDialog) (opener?.isConnected ? opener : main).focus({ preventScroll: true });
  if (isSamePage && focused && !focused.isConnected) {
    // After the user's own answer the next card is theirs. After someone else's, a key must not reach it unseen.
    const next = wasSettling ? (rows()[focusedAt] ?? rows().at(-1)) : null;
    (next ?? main).focus({ preventScroll: true });
  }

  if (owedScroll !== undefined && hasLoaded()) {
    const marked = owedScroll === 0 && main.querySelector(".marked");
    if (marked) marked.scrollIntoView({ block: "center" });
    else scrollTo(0, owedScroll);
    owedScroll = undefined;
  }
}
