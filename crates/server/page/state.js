// All that the page shows follows from three things: the address, the server's answers, and `state`. No view keeps
// anything of its own, and each change draws the whole page again.

export const state = {
  /** These two outlast a reload; another port is another origin, with its own. */
  language: localStorage.getItem("language") ?? (navigator.language.startsWith("zh") ? "zh-CN" : "en"),
  theme: localStorage.getItem("theme") ?? "",
  isLost: false,
  /** An action is on its way. */
  isSending: false,
  /** Rows have just moved, so a click or a key may have been meant for another one. */
  isSettling: false,
  /** @type {Message | null} */
  message: null,
  /** @type {Question | null} */
  question: null,
  /** The keys of the findings that are ticked. @type {Set<string>} */
  ticked: new Set(),
  /** What this tab has done and can take back, the latest last. @type {Deed[]} */
  deeds: [],
};

/** @type {() => void} */
let draw = () => {};
let isDrawDue = false;

/** @param {() => void} drawing */
export function onUpdate(drawing) {
  draw = drawing;
}

/** @param {Partial<typeof state>} changes */
export function update(changes = {}) {
  Object.assign(state, changes);
  if (isDrawDue) return;
  isDrawDue = true;
  queueMicrotask(() => {
    isDrawDue = false;
    draw();
  });
}

let settling = 0;

/** @param {number} milliseconds */
export function settleFor(milliseconds) {
  clearTimeout(settling);
  settling = window.setTimeout(() => update({ isSettling: false }), milliseconds);
  update({ isSettling: true });
}
