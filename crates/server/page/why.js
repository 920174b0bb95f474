// Tries a prompt, and shows each stage of its recall.

import { bar, empty, fill, h, heading, whenIdle } from "./dom.js";
import { summary } from "./memory.js";
import { latest } from "./server.js";
import { t, tokens } from "./words.js";

const PARTS = /** @type {const} */ ([
  ["meaning", t("Meaning", "语义")],
  ["words", t("Words", "用词")],
  ["context", t("Context", "上下文")],
  ["time", t("Time", "时间")],
]);
const VERDICTS = {
  shown: t("Given to Claude", "会告诉 Claude"),
  not_relevant: t("Stopped by the gate", "被门槛拦下"),
  already_in_context: t("Already in context", "已在上下文中"),
  duplicate: t("Repeats a better one", "与更好的一条重复"),
  too_many: t("No slot left", "名额已满"),
  over_budget: t("Over the budget", "超出预算"),
  unanswered: t("Only a question, with no answer", "只有提问，没有回答"),
  continued: t("A later turn says how it ended", "后面的对话给出了结果"),
  retracted: t("Only repeats a note that was taken back", "只是重复了已撤回的笔记"),
};

/**
 * @param {Candidate["gate"]["reason"]} reason
 * @param {number} threshold
 */
function inWords({ by, value = 0 }, threshold) {
  const [share, needed] = (Array.isArray(value) ? value : [value, threshold]).map(
    (part) => `${Math.round(100 * part)}%`,
  );
  /** @type {Record<string, string>} */
  const reasons = {
    chance: t(
      `${share} likely to bear on the prompt; ${needed} is needed.`,
      `与提问相关的可能性为 ${share}，门槛是 ${needed}。`,
    ),
    beside_leader: t(`It has ${share} of the best match's score.`, `得分是最佳匹配的 ${share}。`),
    no_leader: t("Even the best match was not convincing.", "连最佳匹配都不够有说服力。"),
    words: t(`${share} of the prompt's words match.`, `提问中 ${share} 的词能对上。`),
    identifier: t("It holds an exact identifier from the prompt.", "含有提问中的标识符。"),
    answered_otherwise: t("A fix or a list of conversations answers it.", "已由修复记录或对话列表回答。"),
    time: t("The prompt asks only about a time.", "提问只涉及时间。"),
  };
  return reasons[by === "chance_against" ? "chance" : by];
}

/**
 * Age and importance scale all parts alike, so the bars are drawn to add up to the total.
 * @param {Candidate} candidate
 * @param {Explanation} explanation
 */
function row({ memory, score, gate, verdict }, { candidates, threshold }) {
  const best = Math.max(...candidates.map(({ score }) => score.total), 1e-6);
  const sum = PARTS.reduce((sum, [part]) => sum + Math.max(0, score[part]), 1e-6);
  const spelt = PARTS.map(([part, name]) => `${name} ${score[part].toFixed(1)}`).join(", ");
  const bars = PARTS.map(([part]) => bar(((score[part] / sum) * score.total) / best, part));
  return h(
    "li",
    {},
    summary(memory),
    h(
      "div",
      { class: "score" },
      h("div", { class: "track", role: "img", "aria-label": spelt, title: spelt }, ...bars),
      h("strong", {}, score.total.toFixed(1)),
    ),
    h(
      "p",
      { class: "hint" },
      h("strong", { class: verdict }, VERDICTS[verdict]),
      " · ",
      inWords(gate.reason, threshold),
    ),
  );
}

/** @returns {View} */
export function why() {
  const [explain, result] = [latest("why"), h("div")];
  const hint = t("Type a prompt, as you would to Claude", "像平时问 Claude 那样输入一个问题");
  const prompt = h("input", {
    type: "search",
    class: "search",
    placeholder: hint,
    "aria-label": hint,
    oninput: whenIdle(load),
  });

  async function load() {
    const explanation = await explain({ prompt: prompt.value });
    if (!explanation) return;
    const { candidates, query, text, used_vectors } = explanation;
    if (!prompt.value.trim()) {
      fill(
        result,
        empty(
          t("Try a prompt", "试一个问题"),
          t("Nothing is sent to Claude, and nothing is recorded.", "不会发给 Claude，也不会留下记录。"),
        ),
      );
      return;
    }
    const none = query
      ? empty(t("No candidate", "没有候选"), t("Add a note about this, and try again.", "添加一条相关的笔记再试试。"))
      : empty(t("Small talk is not searched", "寒暄不会触发检索"), t("Ask about something.", "问点具体的事情吧。"));
    const ranking = h(
      "div",
      {},
      h("div", { class: "labels legend" }, ...PARTS.map(([part, name]) => h("span", { class: `kind ${part}` }, name))),
      !used_vectors &&
        h(
          "p",
          { class: "hint" },
          t("By words alone. `claude-mem doctor` says why.", "目前只按用词匹配，原因请看 `claude-mem doctor`。"),
        ),
      h("ol", { class: "list" }, ...candidates.map((candidate) => row(candidate, explanation))),
    );
    const block = h(
      "section",
      { class: "card", "aria-labelledby": "block" },
      h("h2", { id: "block" }, t("What Claude would get", "Claude 会拿到的内容")),
      h(
        "p",
        { class: "hint", role: "status" },
        text
          ? tokens(explanation.tokens)
          : t("Nothing. A wrong memory is worse than none.", "什么都不给。记错比不记得更糟。"),
      ),
      text && h("pre", { class: "block" }, text),
    );
    fill(result, h("div", { class: "columns" }, candidates.length ? ranking : none, block));
  }

  const lead = t("See why a memory is recalled, or is not.", "看看一条记忆为什么会被想起，或者为什么没有。");
  return { element: h("div", {}, heading(t("Why", "为什么"), lead), prompt, result), load };
}
