// What Claude was told at one moment, word for word, and the timeline of those moments.

import { act } from "./actions.js";
import { link, openDialog } from "./address.js";
import { archive } from "./details.js";
import { mark } from "./memory.js";
import { actionButton, empty, heading, hint, limit, loaded, more, row } from "./parts.js";
import { ask } from "./server.js";
import { h } from "./vendor/preact.js";
import { moment, named, t, tokens } from "./words.js";

const PAGE_SIZE = 50;
/** As `STRUCK` in core's block.rs. */
const STRUCK = "- […]";

/** @param {Told} entry */
export function occasion({ event, subject }) {
  const file = subject?.startsWith("$ ")
    ? t(`Claude ran ${subject.slice(2)}`, `Claude 运行了 ${subject.slice(2)}`)
    : t(`Claude opened ${subject ?? "a file"}`, `Claude 打开了 ${subject ?? "一个文件"}`);
  return {
    prompt: t("A prompt that was not kept", "一条没有留存的提问"),
    session_start: t("The conversation began", "对话开始"),
    error: t("A command failed", "命令执行失败"),
    subagent: t("A subagent began", "子智能体启动"),
    file,
  }[event];
}

/**
 * @param {string} line
 * @param {Told["memories"][number]} given
 * @param {string | null} prompt
 */
function givenRow(line, { memory, is_outdated }, prompt) {
  const { id } = memory;
  const outdated = () =>
    act([{ do: "mark_outdated", id }], [memory], () =>
      t(`Claude will be told that ${named(memory)} may be outdated.`, `以后会提醒 Claude：${named(memory)}可能过时。`),
    );
  const answers = [
    is_outdated ? mark(t("Marked outdated", "已标为过时")) : actionButton(t("Outdated", "过时了"), outdated),
    actionButton(t("Wrong", "不对"), () => archive(memory), { look: "danger" }),
  ];
  return row(
    id,
    "given",
    h("button", { type: "button", class: "content", onClick: () => openDialog({ open: id }) }, line),
    h(
      "div",
      { class: "actions" },
      h("a", { class: "button", href: link("why", { id, prompt }) }, t("Why?", "为什么？")),
      memory.status === "archived" ? mark(t("Archived since", "现已归档")) : answers,
    ),
  );
}

/** @param {Told} entry */
export function told({ text, memories, asked }) {
  const lines = text?.split("\n") ?? memories.map(({ memory }) => `- ${memory.content} (${memory.id})`);
  const shown = new Set();
  /** @type {(line: string, at: number) => Child} */
  const drawn = (line, at) => {
    const given = memories.find(({ memory }) => line.endsWith(`(${memory.id})`) && !shown.has(memory.id));
    shown.add(given?.memory.id);
    if (given) return givenRow(line, given, asked);
    return h(
      "li",
      { key: at, class: "frame" },
      line === STRUCK ? t("(A line that has been erased or edited since.)", "（这一行后来被删除或修改了。）") : line,
    );
  };
  return [
    text === null &&
      memories.length > 0 &&
      hint(
        t(
          "An older version kept no copy of this. These are the memories as they are now.",
          "旧版本没有保存原文，下面是这些记忆现在的内容。",
        ),
      ),
    lines.some(Boolean) && h("ul", { class: "told" }, lines.map(drawn)),
  ];
}

/** @param {Told} entry */
export const cost = ({ tokens: count }) =>
  h("span", { class: count ? "cost" : "" }, count ? tokens(count) : t("Nothing injected", "未注入任何内容"));

/**
 * A brief is long, and the same each time.
 * @param {Told} entry
 */
export function folded(entry) {
  const isBrief = entry.event === "session_start" || entry.event === "subagent";
  return h(
    "details",
    { key: entry.row, open: !isBrief },
    h("summary", null, occasion(entry), " ", cost(entry)),
    told(entry),
  );
}

/** @param {Told} entry */
function item(entry) {
  const { at, conversation, prompt, asked } = entry;
  // A subagent's session is named after its parent's.
  const id = conversation.split("/")[0];
  return row(
    entry.row,
    "",
    h(
      "div",
      { class: "labels" },
      h("time", { dateTime: at }, moment(at)),
      h("a", { href: link("history", { id }) }, t(`Conversation ${id.slice(0, 8)}`, `对话 ${id.slice(0, 8)}`)),
      entry.event === "prompt" && cost(entry),
      asked && h("a", { href: link("why", { prompt: asked }) }, t("Why?", "为什么？")),
    ),
    entry.event === "prompt"
      ? [h("p", { class: prompt ? "prompt" : "hint" }, prompt ?? occasion(entry)), told(entry)]
      : folded(entry),
  );
}

export function timeline() {
  const nothing = empty(
    t("Claude has not been told anything yet", "还没有告诉过 Claude 任何内容"),
    t(
      "Send a prompt in this project. If none appears here, run `claude-mem doctor`.",
      "在这个项目里提个问题。如果这里仍然没有记录，请运行 `claude-mem doctor`。",
    ),
  );
  return [
    heading(
      t("Timeline", "时间线"),
      t("Each prompt and what Claude was told with it, as it happens.", "每次提问附带告诉了 Claude 什么，实时更新。"),
    ),
    loaded(ask("timeline", { limit: limit(PAGE_SIZE) }), ({ entries, has_more }) =>
      entries.length ? [h("ol", { class: "timeline" }, entries.map(item)), has_more && more(PAGE_SIZE)] : nothing,
    ),
  ];
}
