// The prompts as they come, each with what it was given.

import { button, empty, fill, h, heading } from "./dom.js";
import { summary } from "./memory.js";
import { act, latest } from "./server.js";
import { moment, t, tokens } from "./words.js";

const POLL_MILLISECONDS = 1500;
const EVENTS = {
  prompt: t("A prompt that was not kept", "一条没有留存的提问"),
  session_start: t("A session began", "会话开始"),
  error: t("A command failed", "命令执行失败"),
  subagent: t("A subagent began", "子智能体启动"),
  file: t("Claude opened a file", "Claude 打开了一个文件"),
};

/** @param {Told["memories"][number]} given */
function row({ memory, is_outdated }) {
  const { id } = memory;
  const wrong = () =>
    act([{ do: "archive", id }], t("Archived. Claude will not be told this again.", "已归档，不会再告诉 Claude。"), {
      do: "restore",
      id,
    });
  const outdated = () =>
    act(
      [{ do: "mark_outdated", id, is_outdated: true }],
      t("Claude will be told that this may be outdated.", "以后会提醒 Claude 这条可能过时。"),
      { do: "mark_outdated", id, is_outdated: false },
    );
  const marks = [
    is_outdated
      ? h("span", { class: "mark" }, t("Marked outdated", "已标为过时"))
      : button(t("Outdated", "过时了"), outdated),
    button(t("Wrong", "不对"), wrong, "danger"),
  ];
  return h("li", {}, summary(memory), memory.status !== "archived" && h("div", { class: "actions" }, ...marks));
}

/** @param {Told} entry */
function item({ at, event, prompt, memories, tokens: cost }) {
  return h(
    "li",
    {},
    h(
      "div",
      { class: "labels" },
      h("time", { datetime: at }, moment(at)),
      h("span", { class: cost ? "cost" : "" }, cost ? tokens(cost) : t("Nothing injected", "未注入任何内容")),
    ),
    h("p", { class: prompt ? "prompt" : "hint" }, prompt ?? EVENTS[event]),
    memories.length > 0 && h("ul", { class: "list given" }, ...memories.map(row)),
  );
}

/** @returns {View} */
export function told() {
  const [fetchEntries, timeline] = [latest("told"), h("div")];
  const lead = t("Each prompt and what came with it, as it happens.", "每次提问附带了哪些记忆，实时更新。");
  const nothing = empty(
    t("Claude has not been told anything yet", "还没有告诉过 Claude 任何内容"),
    t(
      "Send a prompt in this project. If none appears here, run `claude-mem doctor`.",
      "在这个项目里提个问题。如果这里仍然没有记录，请运行 `claude-mem doctor`。",
    ),
  );
  /** Entries that have not changed keep their elements, and so the focus. */
  let drawn = /** @type {Map<string, HTMLElement>} */ (new Map());
  const list = h("ol", { class: "timeline" });

  async function load() {
    const entries = await fetchEntries();
    if (!entries) return;
    const known = drawn;
    drawn = new Map(entries.map((entry) => [JSON.stringify(entry), known.get(JSON.stringify(entry)) ?? item(entry)]));
    for (const [key, element] of known) if (!drawn.has(key)) element.remove();
    for (const [at, element] of [...drawn.values()].entries())
      if (list.children[at] !== element) list.insertBefore(element, list.children[at] ?? null);
    const wanted = entries.length ? list : nothing;
    if (!wanted.isConnected) fill(timeline, wanted);
  }

  async function poll() {
    if (!timeline.isConnected) return;
    if (!document.hidden) await load();
    setTimeout(poll, POLL_MILLISECONDS);
  }
  setTimeout(poll, POLL_MILLISECONDS);
  return { element: h("div", {}, heading(t("What Claude was told", "告诉过 Claude 什么"), lead), timeline), load };
}
