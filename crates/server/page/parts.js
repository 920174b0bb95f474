// The pieces that views are made of. Text only ever becomes a text node, so nothing that is stored can become markup.

import { undo } from "./actions.js";
import { here, set } from "./address.js";
import { LOST } from "./server.js";
import { state, update } from "./state.js";
import { h } from "./vendor/preact.js";
import { t } from "./words.js";

/**
 * @param {string} label
 * @param {() => unknown} onClick
 * @param {string} [look]
 */
export function button(label, onClick, look) {
  return h("button", { type: "button", class: look, onClick }, label);
}

/**
 * A button that changes the store. It does nothing while another action runs, or rows have just moved.
 * @param {string} label
 * @param {() => unknown} step
 * @param {{ look?: string, key?: string }} options
 */
export function actionButton(label, step, { look, key } = {}) {
  const isHeld = () => state.isSending || state.isSettling;
  return h(
    "button",
    {
      type: "button",
      class: look,
      "aria-disabled": isHeld(),
      "aria-keyshortcuts": key,
      onClick: () => isHeld() || step(),
    },
    label,
    key && h("kbd", { "aria-hidden": true }, key),
  );
}

/**
 * A row of a list. Its key is what keeps it, with the focus and the pointer, apart from its neighbours.
 * @param {string | number} key
 * @param {string} look
 * @param {Child[]} content
 */
export function row(key, look, ...content) {
  return h("li", { key, class: look, tabIndex: -1, "data-row": true }, ...content);
}

/**
 * @param {string} label
 * @param {Child} control
 */
export function field(label, control) {
  return h("label", { class: "field" }, h("span", null, label), control);
}

/**
 * @param {string[][]} options pairs of a value and a label
 * @param {string} value
 * @param {(value: string) => unknown} choose
 */
export function select(options, value, choose) {
  const known = options.some(([own]) => own === value) ? options : [...options, [value, value]];
  return h(
    "select",
    { value, onChange: (/** @type {Event} */ event) => choose(typed(event)) },
    known.map(([value, label]) => h("option", { key: value, value }, label)),
  );
}

/** @param {Event} event */
export const typed = (event) => /** @type {HTMLInputElement} */ (event.currentTarget).value;

/**
 * A field whose value is in the address.
 * @param {string} name
 * @param {"search" | "text" | "date"} type
 * @param {string} [hint]
 */
export function filter(name, type, hint) {
  const onInput = (/** @type {Event} */ event) => set({ [name]: typed(event), limit: null });
  const look = type === "search" ? { class: "search", "aria-label": hint } : {};
  // Setting a date that is half typed would clear it.
  const shown = type === "date" ? { ref: showDate.bind(null, name) } : { value: here()[name] ?? "" };
  return h("input", /** @type {object} */ ({ type, placeholder: hint, onInput, ...look, ...shown }));
}

/**
 * @param {string} name
 * @param {HTMLInputElement | null} input
 */
function showDate(name, input) {
  if (input && input !== document.activeElement) input.value = here()[name] ?? "";
}

/** @param {number} step */
export const limit = (step) => Math.max(Math.trunc(Number(here().limit)) || 0, step);

/** @param {number} step */
export const more = (step) => button(t("Show more", "显示更多"), () => set({ limit: limit(step) + step }));

/**
 * A sentence of our own, in which backticks mark a command.
 * @param {string} text
 */
export const coded = (text) => text.split("`").map((part, at) => (at % 2 ? h("code", null, part) : part));

/** @param {Child[]} content */
export const hint = (...content) => h("p", { class: "hint" }, ...content);

/**
 * @param {string} title
 * @param {string} advice
 */
export function empty(title, advice) {
  return h("div", { class: "empty" }, h("strong", null, title), h("p", null, coded(advice)));
}

/**
 * @param {string} title
 * @param {string} lead
 * @param {Child[]} actions
 */
export function heading(title, lead, ...actions) {
  return h("div", { class: "heading" }, h("div", null, h("h1", null, title), h("p", null, lead)), ...actions);
}

/**
 * @param {number} share of its parent's width
 * @param {string} look
 */
export function bar(share, look) {
  return h("span", { class: `bar ${look}`, style: { width: `${100 * Math.min(1, Math.max(0, share))}%` } });
}

/**
 * What is not known must not look like an empty list.
 * @template Answer
 * @param {{ answer?: Answer, problem?: import("./server.js").Problem }} asked
 * @param {(answer: Answer) => Child} draw
 */
export function loaded({ answer, problem }, draw) {
  if (answer) return draw(answer);
  if (problem) return h("p", { class: "problem", role: "alert" }, coded(problem.words()));
  return hint(state.isLost ? t("This cannot be loaded now.", "现在无法加载。") : t("Loading…", "加载中……"));
}

/** The lost server, and the outcome of the last action. They stay until they are out of date. */
export function notices() {
  const { message, isLost } = state;
  return h(
    "div",
    { class: "notices", role: "status" },
    isLost && h("p", { class: "notice problem" }, h("span", null, coded(LOST.words()))),
    message &&
      !(isLost && message.words === LOST.words) &&
      h(
        "p",
        { class: message.isProblem ? "notice problem" : "notice" },
        h("span", null, message.isProblem ? coded(message.words()) : message.words()),
        message.deed && button(t("Undo", "撤销"), () => undo(message.deed)),
        h(
          "button",
          {
            type: "button",
            class: "dismiss",
            "aria-label": t("Dismiss", "关闭提示"),
            onClick: () => update({ message: null }),
          },
          "×",
        ),
      ),
  );
}

/**
 * Behind a modal dialog the notices could be neither seen nor heard, so it has them itself.
 * @param {string} key
 * @param {string} title
 * @param {() => unknown} onClose
 * @param {Child[]} content
 */
export function dialog(key, title, onClose, ...content) {
  const ref = (/** @type {HTMLDialogElement | null} */ element) => {
    if (element?.isConnected && !element.open) element.showModal();
  };
  return h("dialog", { key, ref, onClose, "aria-label": title }, h("h2", null, title), ...content, notices());
}
