// Tries a prompt as the hook would take it, and says what became of each memory.

import { act } from "./actions.js";
import { here, set } from "./address.js";
import { restore } from "./details.js";
import { summary } from "./memory.js";
import { actionButton, bar, button, coded, empty, field, filter, heading, hint, loaded, row, select } from "./parts.js";
import { account, notSearched } from "./reasons.js";
import { ask } from "./server.js";
import { h } from "./vendor/preact.js";
import { moment, named, t, tokens } from "./words.js";

const OFFERED = 5;

const parts = () =>
  /** @type {const} */ ([
    ["meaning", t("Meaning", "语义")],
    ["words", t("Words", "用词")],
    ["context", t("Context", "上下文")],
    ["time", t("Time", "时间")],
  ]);

/**
 * Age and importance scale all parts alike, so the bars are drawn to add up to the total.
 * @param {Ranked} candidate
 * @param {number} best
 */
function scored({ score, matched, rank }, best) {
  const sum = parts().reduce((sum, [part]) => sum + Math.max(0, score[part]), 1e-6);
  const spelt = parts()
    .map(([part, name]) => `${name} ${score[part].toFixed(1)}`)
    .join(", ");
  const bars = parts().map(([part]) => bar(((score[part] / sum) * score.total) / best, part));
  return [
    h(
      "div",
      { class: "score" },
      h("div", { class: "track", role: "img", "aria-label": spelt, title: spelt }, bars),
      h("span", null, `#${rank}`),
    ),
    matched.length
      ? hint(
          t("Matching words:", "对上的词："),
          matched.map(([term]) => [" ", h("span", { class: "mark" }, term)]),
        )
      : hint(t("No word matches.", "没有对上的词。")),
  ];
}

/**
 * @param {Candidate} candidate
 * @param {Explanation} explanation
 */
function explained(candidate, explanation) {
  const { memory, stage } = candidate;
  const { verdict, reason, advice, isGiven } = account(candidate, explanation, !here().conversation);
  const best = Math.max(
    ...explanation.candidates.map((other) => (other.stage === "ranked" ? other.score.total : 0)),
    1e-6,
  );
  const accept = () =>
    act([{ do: "accept", id: memory.id }], [memory], () => t(`Accepted ${named(memory)}.`, `已接受${named(memory)}。`));
  return row(
    memory.id,
    "",
    summary(memory),
    h("p", null, h("strong", { class: isGiven ? "shown" : "" }, verdict), t(". ", "。"), reason),
    advice && hint(advice),
    stage === "archived" && actionButton(t("Restore", "恢复"), () => restore(memory)),
    stage === "withheld" && actionButton(t("Accept", "接受"), accept),
    candidate.stage === "ranked" && scored(candidate, best),
  );
}

/** @param {Answers["why"]} trial */
function result(trial) {
  if ("not_searched" in trial)
    return empty(t("Nothing is searched for", "不会检索"), notSearched()[trial.not_searched]);
  const { candidates, query, text, used_vectors } = trial;
  const none = query
    ? empty(t("No candidate", "没有候选"), t("Add a note about this, and try again.", "添加一条相关的笔记再试试。"))
    : empty(
        t("Nothing is searched for", "不会检索"),
        t(
          "A “go on” stands for the question before it. Choose its conversation above.",
          "“继续”会沿用前一个问题。请在上面选择所在的对话。",
        ),
      );
  const ranking = h(
    "div",
    null,
    here().conversation && query && hint(t(`Searched for: ${query}`, `检索内容：${query}`)),
    query &&
      !used_vectors &&
      hint(
        coded(t("By words alone. `claude-mem doctor` says why.", "目前只按用词匹配，原因请看 `claude-mem doctor`。")),
      ),
    h(
      "ol",
      { class: "list" },
      candidates.map((candidate) => explained(candidate, trial)),
    ),
    h(
      "div",
      { class: "labels legend" },
      parts().map(([part, name]) => h("span", { class: `kind ${part}` }, name)),
    ),
  );
  const block = h(
    "section",
    { class: "card", "aria-labelledby": "block" },
    h("h2", { id: "block" }, t("What the prompt would bring", "这次提问会带上的内容")),
    h(
      "p",
      { class: "hint", role: "status" },
      text ? tokens(trial.tokens) : t("Nothing. A wrong memory is worse than none.", "什么都不给。记错比不记得更糟。"),
    ),
    text && h("pre", { class: "block" }, text),
  );
  return h("div", { class: "columns" }, candidates.length ? ranking : none, block);
}

/** Any memory can be chosen, an archived one too, and one of another project by its id. */
function chooser() {
  const { id, find = "" } = here();
  if (id) {
    const memory = ask("details", { id }).answer?.memory;
    return h(
      "div",
      { class: "actions chosen" },
      t("About ", "关于 "),
      memory ? named(memory) : id,
      button(t("All candidates", "全部候选"), () => set({ id: null })),
    );
  }
  const query = find.trim();
  const found = ["active", "proposed", "archived"].flatMap((status) => {
    const { memories = [], related = [] } = (query && ask("list", { query, status, limit: OFFERED }).answer) || {};
    return [...memories, ...related].filter((memory) => memory.status === status).slice(0, OFFERED);
  });
  /** @type {(id: string, text: string) => Child} */
  const offer = (id, text) =>
    h(
      "li",
      { key: id },
      h("button", { type: "button", class: "content", onClick: () => set({ id, find: null }) }, h("span", null, text)),
    );
  const offers = found.map(({ id, content }) => offer(id, content));
  if (!offers.length && /^[\w.:-]+$/.test(query))
    offers.push(offer(query, t(`The memory with the id ${query}`, `编号为 ${query} 的记忆`)));
  return offers.length > 0 && h("ul", { class: "list" }, offers);
}

export function why() {
  const { prompt = "", id, conversation = "" } = here();
  const recent = ask("conversations", { limit: 10 }).answer?.conversations ?? [];
  const places = [
    ["", t("A new conversation", "新的对话")],
    ...recent.map(({ id, title, ended_at }) => [id, `${title} · ${moment(ended_at)}`]),
  ];
  return [
    heading(
      t("Why", "为什么"),
      t("See why a memory is recalled, or is not.", "看看一条记忆为什么会被想起，或者为什么没有。"),
    ),
    h(
      "search",
      null,
      filter("prompt", "search", t("Type a prompt, as you would to Claude", "像平时问 Claude 那样输入一个问题")),
      h(
        "div",
        { class: "filters" },
        field(
          t("Asked now, in", "现在提问，所在对话"),
          select(places, conversation, (conversation) => set({ conversation })),
        ),
        !id &&
          field(
            t("The memory that you expected", "你期望想起的记忆"),
            filter("find", "text", t("Its words, or its id", "它的内容或编号")),
          ),
      ),
      chooser(),
    ),
    prompt.trim()
      ? loaded(ask("why", { prompt, id, conversation: conversation || null }), result)
      : empty(
          t("Try a prompt", "试一个问题"),
          t("Nothing is sent to Claude, and nothing is recorded.", "不会发给 Claude，也不会留下记录。"),
        ),
  ];
}
