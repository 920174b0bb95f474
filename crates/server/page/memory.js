// One memory as a line in a list, and the pieces that show it in full.

import { link, openDialog } from "./address.js";
import { hint } from "./parts.js";
import { h } from "./vendor/preact.js";
import { day, kinds, statuses, t } from "./words.js";

/** @param {string | false | null | undefined} text */
export const mark = (text) => text && h("span", { class: "mark" }, text);

/** @param {Memory} memory */
export function labels(memory) {
  const [, isWaiting, teammate] = memory.source.match(/^team(-unaccepted)?:(.+)/) ?? [];
  return h(
    "div",
    { class: "labels" },
    h("span", { class: `kind ${memory.kind}` }, kinds()[memory.kind]),
    mark(memory.status !== "active" && statuses()[memory.status]),
    mark(memory.confidence === "low" && t("Unconfirmed", "不确定")),
    mark(memory.project === null && t("Every project", "所有项目")),
    mark(memory.role),
    mark((memory.guard_paths || memory.guard_commands) && t("Guarded", "有守卫")),
    mark(teammate && t(`From ${teammate}`, `来自 ${teammate}`)),
    mark(isWaiting && t("Not accepted", "未采纳")),
    memory.tags.map((tag) => h("span", null, `#${tag}`)),
    h("time", { dateTime: memory.created_at }, day(memory.created_at)),
  );
}

/**
 * Its labels, and its text as a button that opens it.
 * @param {Memory} memory
 */
export function summary(memory) {
  const onClick = () => openDialog({ open: memory.id });
  const text = memory.kind === "exchange" ? spoken(memory) : memory.content;
  return h(
    "div",
    { class: "memory" },
    h("button", { type: "button", class: "content", onClick }, h("span", null, text)),
    labels(memory),
  );
}

/**
 * The stored text calls every agent Claude.
 * @param {Memory} exchange
 */
function spoken({ content, answerer }) {
  return content.replace(/^User: /gm, t("You: ", "你：")).replace(/^Claude: /gm, `${answerer}${t(": ", "：")}`);
}

/** @param {Memory} memory */
export function guards({ guard_paths = [], guard_commands = [] }) {
  /** @type {(lead: string, patterns: string[]) => Child} */
  const line = (lead, patterns) =>
    patterns.length > 0 &&
    hint(
      lead,
      patterns.map((pattern) => [" ", h("code", null, pattern)]),
    );
  return [
    line(t("Asks before editing", "修改这些文件前先询问："), guard_paths),
    line(t("Asks before running", "运行这些命令前先询问："), guard_commands),
  ];
}

/**
 * The user's own words, and where they were said.
 * @param {Memory} memory
 * @param {Glance[]} conversations
 */
export function origin({ id, quote }, conversations) {
  const place = (/** @type {Glance} */ { id: conversation, title, started_at }) =>
    hint(
      t("Said in ", "出自 "),
      h("a", { href: link("history", { id: conversation, mark: id }) }, title),
      ` · ${day(started_at)}`,
    );
  return [
    quote && h("blockquote", null, h("span", { class: "speaker" }, t("Your words: ", "你的原话：")), quote),
    conversations.map(place),
  ];
}

/**
 * @param {Tree} tree
 * @returns {Child}
 */
function drawn(tree) {
  if (typeof tree === "string") return tree;
  const { tag, href, value, children } = tree;
  const attributes = href
    ? { href, target: "_blank", rel: "noreferrer" }
    : { value, tabIndex: tag === "pre" ? 0 : undefined };
  return h(tag, attributes, ...children.map(drawn));
}

/** @param {Passage} passage */
export function passage({ text, agent, tree }) {
  const speaker = h("div", { class: "speaker" }, agent ?? t("You", "你"));
  return tree
    ? h("div", { class: "prose answer" }, speaker, ...tree.map(drawn))
    : h("div", { class: "prose user" }, speaker, h("div", { class: "exact" }, text));
}
