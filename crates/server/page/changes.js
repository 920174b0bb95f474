// The recent changes, from this page and from elsewhere, each with its undo.

import { send, undo } from "./actions.js";
import { scope } from "./address.js";
import { mark, summary } from "./memory.js";
import { actionButton, empty, heading, hint, limit, loaded, more, row } from "./parts.js";
import { ask } from "./server.js";
import { state } from "./state.js";
import { h } from "./vendor/preact.js";
import { moment, named, t } from "./words.js";

const PAGE_SIZE = 50;
const SHOWN = 4;

/** @param {PastAction["changes"][number]} change */
function verb({ change, before }) {
  /** @type {Record<string, string>} */
  const verbs = {
    add: t("Added", "添加"),
    copy: t("Made global", "设为所有项目通用"),
    edit: t("Edited", "编辑"),
    confirm: before?.status ? t("Accepted", "接受") : t("Confirmed", "确认"),
    archive: t("Archived", "归档"),
    restore: t("Restored", "恢复"),
    undelete: t("Restored", "恢复"),
    undo: t("Restored", "恢复"),
    soft_delete: t("Forgotten on request", "按要求撤下"),
    mark_outdated: t("Marked outdated", "标为过时"),
    restate: t("Said again", "再次提到"),
    retag: t("Tags changed", "修改标签"),
    dismiss: t("Kept as it is", "保持原样"),
    shorten: t("Shortened", "删去部分内容"),
  };
  return verbs[change] ?? t("Changed", "改动");
}

/** @param {PastAction} action */
function past({ id, at, by, changes, is_undoable, has_erased }) {
  const [own, place] = [state.deeds.find(({ action }) => action === id), scope()];
  const words = () => (changes.length ? `${verb(changes[0])} ${named(...changes.map(({ memory }) => memory))}` : "");
  const deed = own ?? {
    words,
    action: id,
    at,
    takeBack: () => send([{ do: "undo", action: id }], [], place).then(() => true),
  };
  const who = { model: t("By a model", "模型所为"), capture: t("From what you said", "来自你说的话") }[by];
  return row(
    id,
    "card",
    h("div", { class: "labels" }, h("time", { dateTime: at }, moment(at)), mark(who)),
    h(
      "div",
      { class: "sides" },
      changes
        .slice(0, SHOWN)
        .map((change) =>
          h("div", { key: change.memory.id }, h("span", { class: "speaker" }, verb(change)), summary(change.memory)),
        ),
    ),
    changes.length > SHOWN && hint(t(`And ${changes.length - SHOWN} more.`, `另有 ${changes.length - SHOWN} 条。`)),
    is_undoable || (own && has_erased)
      ? h(
          "div",
          { class: "actions" },
          actionButton(t("Undo", "撤销"), () => undo(deed), { key: "u" }),
        )
      : hint(
          has_erased
            ? t("The old text was erased, so this cannot be undone.", "旧内容已被删除，无法撤销。")
            : t("A later change rests on this one. Undo that first.", "后来的改动依赖这一项，请先撤销后来的。"),
        ),
  );
}

/**
 * A change of a setting, which the store's history does not have.
 * @param {Deed} deed
 */
function ofThisTab(deed) {
  return row(
    deed.at,
    "card",
    h("div", { class: "labels" }, moment(deed.at)),
    h("p", null, deed.words()),
    actionButton(t("Undo", "撤销"), () => undo(deed), { key: "u" }),
  );
}

export function changes() {
  const nothing = empty(
    t("No changes yet", "还没有改动"),
    t(
      "What you change here, at a terminal or in a conversation is listed here.",
      "你在这里、终端或对话里做的改动都会列在这里。",
    ),
  );
  const settings = state.deeds.filter(({ action }) => action === null).reverse();
  return [
    heading(
      t("Changes", "改动记录"),
      t(
        "The latest first. Ctrl+Z undoes the last one that you made in this tab.",
        "最新的在前。Ctrl+Z 可撤销你在这个页面里的上一步。",
      ),
    ),
    loaded(ask("changes", { limit: limit(PAGE_SIZE) }), (actions) =>
      actions.length + settings.length
        ? [
            h("ul", { class: "cards" }, settings.map(ofThisTab), actions.map(past)),
            actions.length >= limit(PAGE_SIZE) && more(PAGE_SIZE),
          ]
        : nothing,
    ),
  ];
}
