// The conversations by day, and one of them in full.

import { here, link, period } from "./address.js";
import { mark, passage, summary } from "./memory.js";
import { empty, field, filter, heading, hint, limit, loaded, more, row } from "./parts.js";
import { ask } from "./server.js";
import { cost, folded, occasion, told } from "./told.js";
import { h } from "./vendor/preact.js";
import { clock, day, moment, t } from "./words.js";

const PAGE_SIZE = 30;
const FILES_IN_LIST = 6;

/**
 * @param {{ files: string[], commits: string[] }} done
 * @param {number} most
 */
function work({ files, commits }, most = Number.POSITIVE_INFINITY) {
  const rest = (/** @type {string[]} */ all) => all.length > most && h("span", null, `+${all.length - most}`);
  const file = (/** @type {string} */ path) => h("a", { href: link("history", { file: path }) }, h("code", null, path));
  const commit = (/** @type {string} */ text) => h("span", { class: "cost" }, t("Commit: ", "提交："), text);
  return [
    files.length > 0 && h("div", { class: "labels" }, files.slice(0, most).map(file), rest(files)),
    commits.length > 0 && h("div", { class: "labels" }, commits.slice(0, most).map(commit), rest(commits)),
  ];
}

/**
 * @param {Glance} glance
 * @param {string} time
 */
function facts({ agent, branch, turns }, time) {
  return h(
    "div",
    { class: "labels" },
    time,
    mark(agent),
    mark(branch && `⎇ ${branch}`),
    h("span", null, t(`${turns} ${turns === 1 ? "turn" : "turns"}`, `${turns} 轮`)),
  );
}

/** @param {Glance} glance */
function entry(glance) {
  const { id, title, outcome, ended_at } = glance;
  return row(
    id,
    "",
    h("a", { class: "title", href: link("history", { id }) }, title),
    facts(glance, clock(ended_at)),
    h("p", null, outcome),
    work(glance, FILES_IN_LIST),
  );
}

function list() {
  const { q = "", file, day: chosen } = here();
  const asked = ask("conversations", {
    query: q,
    file: file?.trim() || null,
    ...period(chosen, chosen),
    limit: limit(PAGE_SIZE),
  });
  const nothing =
    q || file || chosen
      ? empty(
          t("No conversation matches", "没有符合条件的对话"),
          t("Try other words, or clear a filter.", "换个说法，或者去掉一个筛选条件。"),
        )
      : empty(
          t("No conversations yet", "还没有对话"),
          t(
            "They appear as you work, and `claude-mem import` brings in earlier ones.",
            "开始工作后就会出现。以前的对话可以用 `claude-mem import` 导入。",
          ),
        );
  /** @param {Glance[]} all */
  const byDay = (all) =>
    [...new Set(all.map(({ ended_at }) => day(ended_at)))].map((date) =>
      h(
        "section",
        { key: date },
        h("h2", null, date),
        h("ul", { class: "list" }, all.filter(({ ended_at }) => day(ended_at) === date).map(entry)),
      ),
    );
  return [
    heading(t("History", "历史"), t("What was asked, and what came of it.", "问过什么，结果如何。")),
    h(
      "search",
      null,
      filter("q", "search", t("Search the conversations by words", "按关键词搜索对话")),
      h(
        "div",
        { class: "filters" },
        field(t("Edited this file or folder", "修改过的文件或文件夹"), filter("file", "text", "src/cart.ts")),
        field(t("Day", "日期"), filter("day", "date")),
      ),
    ),
    loaded(asked, ({ conversations, has_more }) =>
      conversations.length ? [byDay(conversations), has_more && more(PAGE_SIZE)] : nothing,
    ),
  ];
}

/** @param {Told} entry */
function withPrompt(entry) {
  if (entry.event !== "prompt") return folded(entry);
  const why = entry.asked && h("a", { href: link("why", { prompt: entry.asked }) }, t("Why?", "为什么？"));
  return h(
    "div",
    { key: entry.row },
    h("div", { class: "labels" }, entry.tokens > 0 && t("Told with this prompt", "随这次提问告知"), cost(entry), why),
    told(entry),
  );
}

/** @param {Step} step */
function step({ key, at, turn, told: entries, beside }) {
  const prompt = entries.find(({ event }) => event === "prompt");
  return row(
    key,
    turn?.is_marked ? "marked" : "",
    (turn || prompt) && h("div", { class: "labels" }, h("time", { dateTime: at }, moment(at))),
    turn?.question && passage({ text: turn.question }),
    !turn && prompt && (prompt.prompt ? passage({ text: prompt.prompt }) : hint(occasion(prompt))),
    entries.map(withPrompt),
    turn && turn.answer.length > 0 && passage({ agent: turn.agent, tree: turn.answer }),
    turn && work(turn),
    turn?.failing.map((command) => hint(t("Left failing: ", "仍然失败："), h("code", null, command))),
    beside.length > 0 &&
      h(
        "ul",
        { class: "list" },
        beside.map((memory) => h("li", { key: memory.id }, summary(memory))),
      ),
  );
}

/** @param {Conversation} conversation */
function whole({ overview, steps }) {
  return [
    h("h1", null, overview.title),
    facts(overview, moment(overview.started_at)),
    work(overview),
    steps.every(({ told }) => !told.length) &&
      hint(
        t(
          "What Claude was told is not on record: this was imported, or the log has moved on.",
          "没有当时告诉 Claude 什么的记录：这次对话是导入的，或者日志已经滚动。",
        ),
      ),
    h("ol", { class: "turns" }, steps.map(step)),
  ];
}

export function history() {
  const { id, mark } = here();
  if (!id) return list();
  return [
    h("p", null, h("a", { href: link("history") }, t("← All conversations", "← 全部对话"))),
    loaded(ask("conversation", { id, mark }), whole),
  ];
}
