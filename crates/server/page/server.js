// Calls the server for the chosen project and role, and tells the user what came of it.

import { button, fill, h } from "./dom.js";
import { t } from "./words.js";

/** @type {{ project?: string, role?: string | null }} */
export const scope = JSON.parse(sessionStorage.getItem("scope") ?? "{}");
export const status = h("div", { class: "toast", role: "status" });
let statusTimer = 0;

/**
 * @template {keyof Answers} Name
 * @param {Name} name
 * @param {object} fields
 * @returns {Promise<Answers[Name]>}
 */
export async function call(name, fields = {}) {
  const body = JSON.stringify({ ...scope, call: name, ...fields });
  const response = await fetch("api", { method: "POST", headers: { "content-type": "application/json" }, body }).catch(
    () => null,
  );
  if (!response?.ok) {
    throw new Error(
      t(
        "claude-mem is not answering. Run `claude-mem ui` again, and open its new link.",
        "claude-mem 没有响应。请重新运行 `claude-mem ui`，打开新的链接。",
      ),
    );
  }
  const { answer, error } = await response.json();
  if (error) throw new Error(error);
  return answer;
}

/**
 * Like `call`, but an answer that a later call has overtaken is `null`.
 * @template {keyof Answers} Name
 * @param {Name} name
 */
export function latest(name) {
  let calls = 0;
  return async (/** @type {object} */ fields = {}) => {
    const own = ++calls;
    const answer = await call(name, fields);
    return own === calls ? answer : null;
  };
}

/**
 * @param {string} message
 * @param {Action} [undo]
 */
export function tell(message, undo) {
  const undoing = undo && button(t("Undo", "撤销"), () => act([undo], t("Undone.", "已撤销。")));
  // Behind a modal dialog it could be neither seen nor heard.
  ([...document.querySelectorAll("dialog")].at(-1) ?? document.body).append(status);
  fill(status, h("span", {}, message), undoing);
  clearTimeout(statusTimer);
  statusTimer = window.setTimeout(() => fill(status), 12_000);
}

export function changed() {
  document.dispatchEvent(new Event("changed"));
}

/**
 * @param {Action[]} actions
 * @param {string} message
 * @param {Action} [undo]
 */
export async function act(actions, message, undo) {
  try {
    await call("act", { actions });
    tell(message, undo);
  } finally {
    changed();
  }
}
