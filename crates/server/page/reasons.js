// Says in ordinary words what became of a memory in a recall, and what would let it in.

import { t } from "./words.js";

/** @typedef {{ verdict: string, reason?: string, advice?: string, isGiven?: boolean }} Account */

const percent = (/** @type {number} */ share) => `${Math.round(100 * share)}%`;
const useItsWords = () =>
  t(
    "Use some of its words in the prompt, or reword it in the words that you ask with. As a constraint or a preference, it would be told in every conversation.",
    "提问时带上它里面的词，或者把它改写成你提问时的说法。改成硬约束或偏好，则每次对话都会告诉 Claude。",
  );

/**
 * @param {Ranked["gate"]} gate
 * @param {number} threshold
 */
function ofGate({ passes, reason: { by, value = 0 } }, threshold) {
  const [share, needed] = (Array.isArray(value) ? value : [value, threshold]).map(percent);
  /** @type {Record<string, [passed: string, stopped: string]>} */
  const reasons = {
    chance: [
      t(
        `It is ${share} likely to bear on the prompt, which is over the ${needed} needed.`,
        `与提问相关的可能性为 ${share}，超过了 ${needed} 的门槛。`,
      ),
      t(
        `It is only ${share} likely to bear on the prompt, and ${needed} is needed.`,
        `与提问相关的可能性只有 ${share}，没到 ${needed} 的门槛。`,
      ),
    ],
    beside_leader: [
      t(`It is close to the best match, with ${share} of its score.`, `它紧跟最佳匹配，得分是后者的 ${share}。`),
      t(
        `Better matches came first. It has ${share} of the best one's score.`,
        `前面有更好的匹配。它的得分是最佳匹配的 ${share}。`,
      ),
    ],
    no_leader: [
      "",
      t("Even the best match was not convincing, and this one is weaker.", "连最佳匹配都不够有说服力，这一条更弱。"),
    ],
    words: [
      t(`Enough of the prompt's words match: ${share}.`, `提问中有 ${share} 的词能对上，足够了。`),
      t(`Too few of the prompt's words match: ${share}.`, `提问中只有 ${share} 的词能对上，太少了。`),
    ],
    identifier: [t("It holds an exact name or code from the prompt.", "它含有提问中的名称或代码。"), ""],
    answered_otherwise: [
      "",
      t("A fix or a list of conversations answers the prompt instead.", "已经有修复记录或对话列表回答了这个提问。"),
    ],
    time: [
      t("It dates from the time that the prompt asks about.", "它正是提问所指那段时间的内容。"),
      t("The prompt asks only about a time, and this is from another.", "提问只涉及某段时间，而它不在其中。"),
    ],
  };
  return reasons[by === "chance_against" ? "chance" : by][passes ? 0 : 1];
}

/**
 * @param {Ranked} candidate
 * @param {number} threshold
 * @param {boolean} isNewConversation
 * @returns {Account}
 */
function ofRanked({ verdict, gate }, threshold, isNewConversation) {
  const [left, reason] = [t("Left out", "没有告诉"), ofGate(gate, threshold)];
  switch (verdict) {
    case "shown":
      return {
        isGiven: true,
        verdict: gate.is_pointer
          ? t("Given to Claude, as a pointer", "会给 Claude 一条线索")
          : t("Given to Claude", "会告诉 Claude"),
        reason: gate.passes
          ? reason
          : t(
              "It comes with a memory that it corrects, or as a rule that applies.",
              "它是随被它纠正的记忆一起给出的，或者是一条用得上的规则。",
            ),
      };
    case "already_in_context":
      return {
        isGiven: true,
        verdict: t("Claude has it already", "Claude 已经知道"),
        reason: isNewConversation
          ? t("Every conversation starts with it, so it is not repeated.", "每次对话一开始就有它，所以不再重复。")
          : t(
              "It was said or given earlier in that conversation, so it is not repeated.",
              "那次对话里已经说过或给过，所以不再重复。",
            ),
      };
    case "not_relevant":
      return { verdict: left, reason, advice: useItsWords() };
    case "duplicate":
      return {
        verdict: left,
        reason: t("Claude gets the same from another memory.", "另一条记忆已经告诉了 Claude 同样的内容。"),
        advice: t("Nothing is missing, so there is nothing to do.", "内容没有遗漏，不需要处理。"),
      };
    case "too_many":
      return {
        verdict: left,
        reason: t("Better matches took every place.", "名额被更好的匹配占满了。"),
        advice: useItsWords(),
      };
    case "over_budget":
      return {
        verdict: left,
        reason: t("It did not fit the prompt's budget.", "超出了单次提问的预算。"),
        advice: t("Shorten it, or raise the setting recall.tokens.", "把它改短，或者调高 recall.tokens。"),
      };
    case "continued":
      return {
        verdict: left,
        reason: t("A later turn says how this ended, and comes instead.", "后面的对话给出了结果，会改给那一条。"),
        advice: t("Save what matters in it as a note.", "可以把要紧的内容存成笔记。"),
      };
    case "unanswered":
      return {
        verdict: left,
        reason: t("It is only a question, with no answer.", "它只有提问，没有回答。"),
        advice: t("Save the answer as a note.", "可以把答案存成笔记。"),
      };
    case "retracted":
      return {
        verdict: left,
        reason: t("It only repeats a note that was taken back.", "它只是重复了一条已撤回的笔记。"),
        advice: t("Restore that note.", "恢复那条笔记即可。"),
      };
  }
}

/**
 * @param {Candidate} candidate
 * @param {Explanation} explanation
 * @param {boolean} isNewConversation
 * @returns {Account}
 */
export function account(candidate, { threshold, query }, isNewConversation) {
  const [verdict, { project, role }] = [t("Left out", "没有告诉"), candidate.memory];
  switch (candidate.stage) {
    case "ranked":
      return ofRanked(candidate, threshold, isNewConversation);
    case "archived":
      return { verdict, reason: t("It is archived.", "它已归档。"), advice: t("Restore it.", "恢复它即可。") };
    case "withheld":
      return {
        verdict,
        reason: t(
          "It is a proposal that has lapsed, or the setting notes.strict is on.",
          "它是已失效的待确认笔记，或者 notes.strict 已开启。",
        ),
        advice: t("Accept it.", "接受它即可。"),
      };
    case "other_project":
      return {
        verdict,
        reason: t(`It belongs to the project ${project}.`, `它属于项目 ${project}。`),
        advice: t(
          "Make it global there, or link the two projects.",
          "可以在那边设为适用于所有项目，或者把两个项目关联起来。",
        ),
      };
    case "other_role":
      return {
        verdict,
        reason: t(`It belongs to the role ${role}.`, `它属于角色 ${role}。`),
        advice: t("Work in that role.", "以那个角色工作即可。"),
      };
    case "not_a_candidate":
      return {
        verdict,
        reason: query
          ? t("Neither its words nor its meaning came near the prompt.", "它的用词和意思都与提问相差太远。")
          : t("Small talk and a bare “go on” are not searched for.", "寒暄和单独的“继续”不会触发检索。"),
        advice: useItsWords(),
      };
  }
}

/** @returns {Record<NotSearched, string>} */
export const notSearched = () => ({
  off: t("Memory is turned off here. `claude-mem on` turns it on.", "这里的记忆已关闭，可用 `claude-mem on` 开启。"),
  asks_to_forget: t(
    "This asks to forget something. That is carried out, and nothing is recalled for it.",
    "这是一个删除记忆的请求。它会被执行，但不会触发回忆。",
  ),
  own_command: t(
    "This is a command of claude-mem's, so nothing is recalled for it.",
    "这是 claude-mem 自己的命令，不会触发回忆。",
  ),
  machine_made: t(
    "A program wrote this prompt, so nothing is recalled for it.",
    "这条提问是程序生成的，不会触发回忆。",
  ),
});
