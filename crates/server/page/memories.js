// The list of memories.

import { here, link, openDialog, period, set } from "./address.js";
import { summary } from "./memory.js";
import { button, empty, field, filter, heading, limit, loaded, more, row, select } from "./parts.js";
import { budget } from "./rules.js";
import { ask } from "./server.js";
import { h } from "./vendor/preact.js";
import { kinds, statuses, t } from "./words.js";

const PAGE_SIZE = 50;

/** @param {Memory[]} found */
const list = (found) =>
  found.length > 0 &&
  h(
    "ul",
    { class: "list" },
    found.map((memory) => row(memory.id, "", summary(memory))),
  );

/**
 * @param {Listing} listing
 * @param {boolean} isFiltered
 */
function results({ memories, related, has_more }, isFiltered) {
  const count = memories.length + related.length;
  const nothing = isFiltered
    ? empty(
        t("Nothing matches", "没有符合条件的记忆"),
        t("Try other words, or clear a filter.", "换个说法，或者去掉一个筛选条件。"),
      )
    : empty(
        t("No memories here yet", "这里还没有记忆"),
        t(
          "Add a note, talk to Claude Code in this project, or run `claude-mem import`.",
          "可以添加一条笔记，在这个项目里和 Claude Code 聊聊，或者运行 `claude-mem import`。",
        ),
      );
  return [
    h("p", { class: "unseen", role: "status" }, t(`${count} shown`, `显示 ${count} 条`)),
    list(memories),
    has_more && more(PAGE_SIZE),
    related.length > 0 && h("h2", null, t("Related", "相关")),
    list(related),
    count === 0 && nothing,
  ];
}

export function memories() {
  const { q = "", kind, tag, status, from, to } = here();
  const listing = ask("list", { query: q.trim(), kind, tag, status, ...period(from, to), limit: limit(PAGE_SIZE) });
  /** @type {(name: string, label: string, any: string, options: string[][]) => Child} */
  const choice = (name, label, any, options) =>
    field(
      label,
      select([["", any], ...options], here()[name] ?? "", (value) => set({ [name]: value, limit: null })),
    );
  const filters = h(
    "search",
    null,
    filter("q", "search", t("Search by meaning or by words", "按意思或关键词搜索")),
    h(
      "div",
      { class: "filters" },
      choice("kind", t("Kind", "类型"), t("All", "全部"), Object.entries(kinds())),
      choice(
        "tag",
        t("Tag", "标签"),
        t("All", "全部"),
        (ask("tags").answer ?? []).map((name) => [name, name]),
      ),
      choice("status", t("Status", "状态"), t("Current", "未归档"), Object.entries(statuses())),
      field(t("From", "起始日期"), filter("from", "date")),
      field(t("To", "截止日期"), filter("to", "date")),
    ),
  );
  const brief = h(
    "section",
    { class: "card first", "aria-labelledby": "brief" },
    h("h2", { id: "brief" }, h("a", { href: link("rules") }, t("The brief", "开场简报"))),
    loaded(ask("rules"), (rules) => [budget(rules), rules.text && h("pre", { class: "block wide-only" }, rules.text)]),
  );
  return [
    heading(
      t("Memories", "记忆"),
      t("All that Claude can be told in this project.", "在这个项目里，Claude 可能会想起的一切。"),
      button(t("Add a note", "添加笔记"), () => openDialog({ edit: "new" }), "primary"),
    ),
    h(
      "div",
      { class: "columns" },
      h(
        "div",
        null,
        filters,
        loaded(listing, (found) => results(found, [q, kind, tag, status, from, to].some(Boolean))),
      ),
      brief,
    ),
  ];
}
