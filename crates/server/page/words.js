// Each phrase stands beside its translation, where it is used, so that neither can be missing.

import { state } from "./state.js";

const QUOTED_CHARACTERS = 60;

/**
 * @param {string} english
 * @param {string} chinese
 */
export function t(english, chinese) {
  return state.language === "en" ? english : chinese;
}

/** @returns {Record<Kind, string>} the five kinds of note first */
export const kinds = () => ({
  constraint: t("Constraint", "硬约束"),
  preference: t("Preference", "偏好"),
  decision: t("Decision", "决策"),
  fact: t("Fact", "事实"),
  progress: t("Progress", "进度"),
  summary: t("Summary", "摘要"),
  exchange: t("Exchange", "对话"),
  document: t("Document", "文档"),
  fix: t("Fix", "修复"),
  work: t("Work", "工作记录"),
});

export const noteKinds = () => Object.entries(kinds()).slice(0, 5);
export const isNote = (/** @type {Memory} */ { kind }) => noteKinds().some(([own]) => own === kind);

/** @returns {Record<Status, string>} */
export const statuses = () => ({
  active: t("Active", "生效中"),
  proposed: t("Proposed", "待确认"),
  archived: t("Archived", "已归档"),
});

/** @param {string} time */
export const day = (time) => new Date(time).toLocaleDateString(state.language, { dateStyle: "medium" });
/** @param {string} time */
export const clock = (time) => new Date(time).toLocaleTimeString(state.language, { timeStyle: "short" });
/** @param {string} time */
export const moment = (time) => `${day(time)} ${clock(time)}`;
/** @param {number} count */
export const number = (count) => count.toLocaleString(state.language);
/** @param {number} count */
export const tokens = (count) => t(`${number(count)} tokens`, `${number(count)} token`);

/**
 * Names memories in a sentence.
 * @param {Memory[]} memories
 */
export function named(...memories) {
  const letters = [...memories[0].content.replace(/^User: /, "").replace(/\s+/g, " ")];
  const first = `“${letters.slice(0, QUOTED_CHARACTERS).join("")}${letters.length > QUOTED_CHARACTERS ? "…" : ""}”`;
  return memories.length > 1
    ? t(`${first} and ${memories.length - 1} more`, `${first}等 ${memories.length} 条`)
    : first;
}
