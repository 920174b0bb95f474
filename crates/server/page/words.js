// Each phrase stands beside its translation, where it is used, so that neither can be missing.

/** It outlasts a reload; another port is another origin, with its own. */
export const language = localStorage.getItem("language") ?? (navigator.language.startsWith("zh") ? "zh-CN" : "en");

/**
 * @param {string} english
 * @param {string} chinese
 */
export function t(english, chinese) {
  return language === "en" ? english : chinese;
}

/** @type {Record<Kind, string>} */
export const KINDS = {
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
};

/** @type {Record<Status, string>} */
export const STATUSES = {
  active: t("Active", "生效中"),
  proposed: t("Proposed", "待确认"),
  archived: t("Archived", "已归档"),
};

/** @param {string} time */
export function day(time) {
  return new Date(time).toLocaleDateString(language, { dateStyle: "medium" });
}

/** @param {string} time */
export function moment(time) {
  return new Date(time).toLocaleString(language, {
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
  });
}

/** @param {number} count */
export function tokens(count) {
  return t(`${count} tokens`, `${count} token`);
}
