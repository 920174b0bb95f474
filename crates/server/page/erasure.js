// Shows all that an erasure takes, before it is done.

import { announce, attempt, send } from "./actions.js";
import { closeDialog } from "./address.js";
import { dropDraft } from "./drafts.js";
import { button, dialog, hint } from "./parts.js";
import { call } from "./server.js";
import { update } from "./state.js";
import { h } from "./vendor/preact.js";
import { named, t } from "./words.js";

/**
 * The promise gives false if the user cancels.
 * @param {Erasure} erasure
 * @param {boolean} isEdit
 * @returns {Promise<boolean>}
 */
export function agrees(erasure, isEdit) {
  return new Promise((resolve) => {
    const answer = (/** @type {boolean} */ isAgreed) => {
      update({ question: null });
      resolve(isAgreed);
    };
    update({ question: { erasure, isEdit, answer }, message: null });
  });
}

/** @param {Question} question */
export function question({ erasure: { erased, shortened }, isEdit, answer }) {
  return dialog(
    "question",
    isEdit ? t("Erase the old words here too?", "这些地方的旧说法也一并删除？") : t("Forget for good?", "彻底删除？"),
    () => answer(false),
    erased.map((memory) => h("blockquote", { class: "exact" }, memory.content)),
    shortened.length > 0 &&
      h(
        "p",
        null,
        t("These sentences go, and the rest of each memory stays:", "以下句子会被删除，所在记忆的其余部分保留："),
      ),
    shortened.map(({ sentences }) => h("blockquote", { class: "exact" }, sentences.join(" "))),
    hint(t("This cannot be undone; archiving can.", "此操作无法撤销。归档则可以恢复。")),
    h(
      "div",
      { class: "actions" },
      button(t("Cancel", "取消"), () => answer(false)),
      button(isEdit ? t("Save and erase", "保存并删除") : t("Forget", "彻底删除"), () => answer(true), "danger"),
    ),
  );
}

/** @param {Memory[]} memories */
export function forget(memories) {
  const ids = memories.map(({ id }) => id);
  return attempt(async () => {
    const erasure = await call("erasure", { ids });
    if (!(await agrees(erasure, false))) return;
    await send([{ do: "forget", ids, erasure: erasure.digest }], memories);
    ids.forEach(dropDraft);
    closeDialog();
    // Ctrl+Z must not reach past it to something that the user has not in mind.
    update({ deeds: [] });
    announce(() => t(`Erased ${named(...erasure.erased)} for good.`, `已彻底删除${named(...erasure.erased)}。`), null);
  });
}
