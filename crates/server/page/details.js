// The dialog that shows one memory in full.

import { act } from "./actions.js";
import { closeDialog, link, openDialog } from "./address.js";
import { forget } from "./erasure.js";
import { guards, labels, origin, passage, summary } from "./memory.js";
import { actionButton, button, dialog, hint, loaded } from "./parts.js";
import { ask } from "./server.js";
import { h } from "./vendor/preact.js";
import { kinds, moment, named, t } from "./words.js";

/** @param {Memory} memory */
export function archive(memory) {
  const words = () =>
    t(`Archived ${named(memory)}. Claude is no longer told it.`, `已归档${named(memory)}，不会再告诉 Claude。`);
  return act([{ do: "archive", id: memory.id }], [memory], words);
}

/** @param {Memory} memory */
export function restore(memory) {
  return act([{ do: "restore", id: memory.id }], [memory], () =>
    t(`Restored ${named(memory)}.`, `已恢复${named(memory)}。`),
  );
}

/** @param {Details} details */
function content({ memory, passages, history, said_in, is_outdated }) {
  const [label, step] =
    memory.status === "archived" ? [t("Restore", "恢复"), restore] : [t("Archive", "归档"), archive];
  const closing = () => {
    closeDialog();
    step(memory);
  };
  return [
    passages.length ? passages.map(passage) : h("div", { class: "prose exact" }, memory.content),
    labels(memory),
    guards(memory),
    origin(memory, said_in),
    is_outdated && hint(t("Claude is told that this may be outdated.", "已提醒 Claude 这条可能过时。")),
    hint(`${memory.id} · ${memory.source} · ${moment(memory.created_at)}`),
    h(
      "div",
      { class: "actions" },
      button(t("Edit", "编辑"), () => openDialog({ edit: memory.id })),
      actionButton(label, closing),
      actionButton(t("Forget…", "彻底删除…"), () => forget([memory]), { look: "danger" }),
      h("a", { class: "button", href: link("why", { id: memory.id }) }, t("Why?", "为什么？")),
    ),
    history.length > 0 && h("h3", null, t("Earlier and later versions", "历史版本")),
    history.length > 0 &&
      h(
        "ul",
        { class: "list" },
        history.map((other) => h("li", { key: other.id }, summary(other))),
      ),
  ];
}

/** @param {string} id */
export function details(id) {
  const asked = ask("details", { id });
  const title = asked.answer ? kinds()[asked.answer.memory.kind] : t("Memory", "记忆");
  return dialog(
    `open ${id}`,
    title,
    closeDialog,
    button(t("Close", "关闭"), closeDialog, "close"),
    loaded(asked, content),
  );
}
