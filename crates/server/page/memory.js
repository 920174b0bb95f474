// One memory: as a line in a list, in full, and in the editor.

import { button, dialog, field, fill, h, select } from "./dom.js";
import { act, call, changed, tell } from "./server.js";
import { day, KINDS, moment, STATUSES, t } from "./words.js";

const NOTE_KINDS = Object.entries(KINDS).slice(0, 5);
const SIDES = { user: t("You", "你"), claude: "Claude" };

/** @param {Memory} memory */
export function labels(memory) {
  /** @param {string | false | null} text */
  const mark = (text) => text && h("span", { class: "mark" }, text);
  const [, isWaiting, teammate] = memory.source.match(/^team(-unaccepted)?:(.+)/) ?? [];
  return h(
    "div",
    { class: "labels" },
    h("span", { class: `kind ${memory.kind}` }, KINDS[memory.kind]),
    mark(memory.status !== "active" && STATUSES[memory.status]),
    mark(memory.confidence === "low" && t("Unconfirmed", "不确定")),
    mark(memory.project === null && t("Every project", "所有项目")),
    mark(memory.role),
    mark(teammate && t(`From ${teammate}`, `来自 ${teammate}`)),
    mark(isWaiting && t("Not accepted", "未采纳")),
    ...memory.tags.map((tag) => h("span", {}, `#${tag}`)),
    h("time", { datetime: memory.created_at }, day(memory.created_at)),
  );
}

/**
 * An exchange without its Markdown, which only the whole view renders.
 * @param {string} content
 */
function preview(content) {
  return content
    .replace(/^User: /gm, `${SIDES.user}: `)
    .replace(/^```.*$|\*\*/gm, "")
    .replace(/\n\s+/g, "\n");
}

/**
 * Its labels, and its text as a button that opens it.
 * @param {Memory} memory
 */
export function summary(memory) {
  const text = memory.kind === "exchange" ? preview(memory.content) : memory.content;
  const opener = h(
    "button",
    { type: "button", class: "content", "data-id": memory.id, onclick: () => show(memory.id) },
    h("span", {}, text),
  );
  return h("div", { class: "memory" }, opener, labels(memory));
}

/**
 * @param {Tree} tree
 * @returns {Node | string}
 */
function drawn(tree) {
  if (typeof tree === "string") return tree;
  const attributes = tree.href
    ? { href: tree.href, target: "_blank", rel: "noreferrer" }
    : { tabindex: tree.tag === "pre" && "0" };
  return h(/** @type {"div"} */ (tree.tag), attributes, ...tree.children.map(drawn));
}

/** @param {Rendered} rendered */
function passages({ passages }) {
  return passages.map(({ side, tree }) =>
    h(
      "div",
      { class: `prose ${side ?? ""}` },
      side && h("span", { class: "speaker" }, SIDES[side]),
      ...tree.map(drawn),
    ),
  );
}

/** @param {string} id */
async function show(id) {
  const { own, history, conversation, is_outdated } = await call("details", { id });
  const { memory } = own;
  for (const open of document.querySelectorAll("dialog")) open.close();
  /** @param {() => unknown} step */
  const closing = (step) => () => {
    sheet.close();
    return step();
  };
  const [archive, restore] = [
    { do: "archive", id },
    { do: "restore", id },
  ];
  const turns = conversation.map((turn) =>
    h("li", { "aria-current": turn.memory.id === id && "true" }, ...passages(turn)),
  );
  const sheet = dialog(
    KINDS[memory.kind],
    ...passages(own),
    labels(memory),
    is_outdated &&
      h("p", { class: "hint" }, t("Claude is told that this may be outdated.", "已提醒 Claude 这条可能过时。")),
    h("p", { class: "hint" }, `${memory.id} · ${memory.source} · ${moment(memory.created_at)}`),
    h(
      "div",
      { class: "actions" },
      button(
        t("Edit", "编辑"),
        closing(() => edit(memory)),
      ),
      memory.status === "archived"
        ? button(
            t("Restore", "恢复"),
            closing(() => act([restore], t("Restored.", "已恢复。"))),
          )
        : button(
            t("Archive", "归档"),
            closing(() => act([archive], t("Archived.", "已归档。"), restore)),
          ),
      button(
        t("Forget…", "彻底删除…"),
        closing(() => forget([memory])),
        "danger",
      ),
      h("button", { type: "button", class: "last", autofocus: true, onclick: () => sheet.close() }, t("Close", "关闭")),
    ),
    history.length > 0 && h("h3", {}, t("History", "历史版本")),
    history.length > 0 && h("ul", { class: "list" }, ...history.map((other) => h("li", {}, summary(other)))),
    turns.length > 0 &&
      h("h3", {}, memory.kind === "document" ? t("Around it", "上下文") : t("The conversation", "所在的对话")),
    turns.length > 0 && h("ol", { class: "turns" }, ...turns),
  );
}

/**
 * Shows all that an erasure takes. If the user cancels, the promise gives false.
 * @param {string} title
 * @param {string} verb
 * @param {Erasure} erasure
 * @returns {Promise<boolean>}
 */
function agrees(title, verb, { erased, shortened }) {
  return new Promise((resolve) => {
    const question = dialog(
      title,
      ...erased.map((memory) => h("blockquote", {}, memory.content)),
      shortened.length > 0 &&
        h(
          "p",
          {},
          t("These sentences go, and the rest of each memory stays:", "以下句子会被删除，所在记忆的其余部分保留："),
        ),
      ...shortened.map(({ sentences }) => h("blockquote", {}, sentences.join(" "))),
      h("p", { class: "hint" }, t("This cannot be undone; archiving can.", "此操作无法撤销。归档则可以恢复。")),
      h(
        "div",
        { class: "actions" },
        button(t("Cancel", "取消"), () => question.close()),
        button(verb, () => question.close("agreed"), "danger"),
      ),
    );
    question.addEventListener("close", () => resolve(question.returnValue === "agreed"));
  });
}

/** @param {Memory[]} memories */
export async function forget(memories) {
  const ids = memories.map(({ id }) => id);
  if (await agrees(t("Forget for good?", "彻底删除？"), t("Forget", "彻底删除"), await call("erasure", { ids })))
    await act([{ do: "forget", ids }], t("Erased for good.", "已彻底删除。"));
}

/**
 * @param {Memory} [memory] without one, it adds a note
 * @param {Action[]} afterwards
 */
export function edit(memory, afterwards = []) {
  const text = h("textarea", { rows: 5, required: true }, memory?.content);
  /** @type {[string, string][]} */
  const kinds = memory ? Object.entries(KINDS) : [["", t("By its wording", "根据措辞判断")], ...NOTE_KINDS];
  const kind = select(kinds, memory?.kind);
  const tags = h("input", { value: memory?.tags.join(", ") });
  const everywhere = h("input", { type: "checkbox" });
  const problem = h("p", { class: "problem", role: "alert" });
  const save = async () => {
    const note = { content: text.value, kind: kind.value || null, tags: tags.value.split(/[,，]/) };
    const added = memory ? null : await call("add", { ...note, is_global: everywhere.checked });
    if (memory) {
      const erasure = await call("erasure", { ids: [memory.id], new_text: text.value.trim() });
      const takesMore = text.value.trim() !== memory.content && erasure.erased.length + erasure.shortened.length > 0;
      if (
        takesMore &&
        !(await agrees(t("Erase the old words too?", "旧的说法也一并删除？"), t("Save", "保存"), erasure))
      )
        return;
      await call("act", { actions: [{ do: "edit", id: memory.id, ...note }, ...afterwards], seen: [memory] });
    }
    editor.close();
    if (added?.clashes)
      tell(t("Saved. It may contradict another note; see Review.", "已保存。它可能与另一条笔记冲突，请到“审核”查看。"));
    else
      tell(
        added?.outcome === "reinforced"
          ? t("That was known already.", "这条此前已经记住了。")
          : t("Saved.", "已保存。"),
      );
    changed();
  };
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    save().catch((error) => fill(problem, error.message));
  };
  const editor = dialog(
    memory ? t("Edit", "编辑") : t("Add a note", "添加笔记"),
    h(
      "form",
      { onsubmit },
      field(t("Text", "内容"), text),
      h(
        "div",
        { class: "filters" },
        field(t("Kind", "类型"), kind),
        field(t("Tags, with commas between", "标签，用逗号分隔"), tags),
      ),
      !memory && h("label", { class: "check" }, everywhere, t("For every project", "适用于所有项目")),
      problem,
      h(
        "div",
        { class: "actions" },
        h("button", { class: "primary" }, t("Save", "保存")),
        button(t("Cancel", "取消"), () => editor.close()),
      ),
    ),
  );
}
