// The list of memories, with the brief beside it.

import { bar, button, empty, field, fill, h, heading, select, whenIdle } from "./dom.js";
import { edit, summary } from "./memory.js";
import { call, latest } from "./server.js";
import { KINDS, STATUSES, t } from "./words.js";

/** @returns {View} */
export function memories() {
  const fetchList = latest("list");
  const hint = t("Search by meaning or by words", "按意思或关键词搜索");
  const query = h("input", { type: "search", class: "search", placeholder: hint, "aria-label": hint });
  const kind = select([["", t("All", "全部")], ...Object.entries(KINDS)]);
  const status = select([["", t("Current", "未归档")], ...Object.entries(STATUSES)]);
  const tag = select([["", t("All", "全部")]]);
  const [since, until] = [h("input", { type: "date" }), h("input", { type: "date" })];
  const [results, count, brief] = [h("div"), h("p", { class: "unseen", role: "status" }), h("div")];

  const filters = () => ({
    query: query.value.trim(),
    kind: kind.value || null,
    status: status.value || null,
    tag: tag.value || null,
    since: since.value ? new Date(`${since.value}T00:00`) : null,
    until: until.value ? new Date(`${until.value}T23:59:59.999`) : null,
  });
  /** @param {Memory[]} found */
  const rows = (found) => found.map((memory) => h("li", {}, summary(memory)));

  async function search() {
    const page = await fetchList(filters());
    if (!page) return;
    const list = h("ul", { class: "list" }, ...rows(page.memories));
    let before = page.next;
    const more = button(t("Show more", "显示更多"), async () => {
      const next = await fetchList({ ...filters(), before });
      if (!next) return;
      const added = rows(next.memories);
      list.append(...added);
      added[0]?.querySelector("button")?.focus();
      before = next.next;
      more.hidden = !before;
    });
    const nothing = Object.values(filters()).some(Boolean)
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
    const [found, related] = [page.memories.length, page.related.length];
    fill(
      results,
      found > 0 && list,
      before && more,
      related > 0 && h("h2", {}, t("Related", "相关")),
      related > 0 && h("ul", { class: "list" }, ...rows(page.related)),
      found + related === 0 && nothing,
    );
    fill(count, t(`${found + related} shown`, `显示 ${found + related} 条`));
  }

  async function drawBrief() {
    const { text, tokens, budget } = await call("brief");
    const used = t(`${tokens} of ${budget} tokens`, `已用 ${tokens} / ${budget} token`);
    const meter = {
      role: "meter",
      "aria-label": used,
      "aria-valuenow": tokens,
      "aria-valuemin": 0,
      "aria-valuemax": Math.max(budget, tokens),
    };
    fill(
      brief,
      h("div", { class: "track", ...meter }, bar(tokens / budget, "meaning")),
      h("p", { class: "hint" }, used),
      text
        ? h("pre", { class: "block" }, text)
        : h("p", {}, t("It is empty. Add a constraint or a preference.", "简报还是空的。添加一条硬约束或偏好试试。")),
    );
  }

  async function drawTags() {
    const [chosen, names] = [tag.value, await call("tags")];
    fill(tag, tag.options[0], ...names.map((name) => h("option", { value: name, selected: name === chosen }, name)));
  }

  const form = h(
    "search",
    { oninput: whenIdle(search) },
    query,
    h(
      "div",
      { class: "filters" },
      field(t("Kind", "类型"), kind),
      field(t("Tag", "标签"), tag),
      field(t("Status", "状态"), status),
      field(t("From", "起始日期"), since),
      field(t("To", "截止日期"), until),
    ),
  );
  const side = h(
    "section",
    { class: "card", "aria-labelledby": "brief" },
    h("h2", { id: "brief" }, t("The brief", "开场简报")),
    h(
      "p",
      { class: "hint" },
      t("Each new session starts with exactly this.", "每个新会话开始时，Claude 看到的就是这些。"),
    ),
    brief,
  );
  return {
    element: h(
      "div",
      {},
      heading(
        t("Memories", "记忆"),
        t("All that Claude can be told in this project.", "在这个项目里，Claude 可能会想起的一切。"),
        button(t("Add a note", "添加笔记"), () => edit(), "primary"),
      ),
      h("div", { class: "columns" }, h("div", {}, form, count, results), side),
    ),
    async load() {
      await search();
      await Promise.all([drawBrief(), drawTags()]);
    },
  };
}
