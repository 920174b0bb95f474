// The dialog that adds or edits a memory. A field that was not touched follows the store, and is not sent.

import { announce, attempt, send } from "./actions.js";
import { closeDialog, here, scope } from "./address.js";
import { draftOf, dropDraft, setDraft } from "./drafts.js";
import { agrees } from "./erasure.js";
import { button, dialog, field, hint, loaded, select, typed } from "./parts.js";
import { ask, call, Problem } from "./server.js";
import { state } from "./state.js";
import { h } from "./vendor/preact.js";
import { isNote, named, noteKinds, t } from "./words.js";

const EDITED_SINCE = new Problem({
  english: "It has been changed again since, so it was left as it is.",
  chinese: "这条内容后来又被改过，所以没有撤销。",
});

/**
 * @param {Memory} [memory]
 * @returns {Record<string, string>}
 */
function asTyped(memory) {
  return {
    content: memory?.content ?? "",
    kind: memory?.kind ?? "",
    tags: memory?.tags.join(", ") ?? "",
    guard_paths: memory?.guard_paths?.join("\n") ?? "",
    guard_commands: memory?.guard_commands?.join("\n") ?? "",
    is_global: "",
  };
}

/**
 * A tag that has a comma of its own stays whole.
 * @param {string} text
 * @param {string[]} stored
 */
function tagsIn(text, stored) {
  const separator = /[,，、;；]/;
  const whole = stored.filter((tag) => separator.test(tag) && text.includes(tag));
  return [...whole, ...whole.reduce((rest, tag) => rest.replace(tag, ""), text).split(separator)];
}

/**
 * @param {string} id
 * @param {Memory} [memory]
 */
function changedFields(id, memory) {
  const [draft, stored] = [draftOf(id), asTyped(memory)];
  const changed = (/** @type {string} */ name) =>
    draft[name]?.value === stored[name] ? undefined : draft[name]?.value;
  const tags = changed("tags");
  return {
    content: changed("content")?.trim(),
    kind: changed("kind") || undefined,
    tags: tags === undefined ? undefined : tagsIn(tags, memory?.tags ?? []),
    guard_paths: changed("guard_paths")?.split("\n"),
    guard_commands: changed("guard_commands")?.split("\n"),
  };
}

/**
 * `null` if the user would rather keep what a new text erases.
 * @param {Memory} memory
 * @param {{ content?: string }} fields
 * @param {object} place
 */
async function editing({ id }, fields, place) {
  if (fields.content === undefined) return { do: "edit", id, ...fields };
  const erasure = await call("erasure", { ...place, ids: [id], new_text: fields.content });
  const takesMore = fields.content && erasure.erased.length + erasure.shortened.length > 0;
  return !takesMore || (await agrees(erasure, true)) ? { do: "edit", id, ...fields, erasure: erasure.digest } : null;
}

/**
 * The store has erased the old text, so only this tab can put it back.
 * @param {Memory} before
 * @param {Done} done
 */
function puttingBack(before, { saved, action }) {
  const [{ id }, place, was, became] = [before, scope(), asTyped(before), asTyped(saved ?? undefined)];
  const edited = Object.keys(was).filter((name) => was[name] !== became[name]);
  const fields = Object.fromEntries(edited.map((name) => [name, before[/** @type {keyof Memory} */ (name)] ?? []]));
  return async () => {
    const { memory } = await call("details", { ...place, id });
    if (edited.some((name) => asTyped(memory)[name] !== became[name])) throw EDITED_SINCE;
    const edit = await editing(memory, fields, place);
    if (edit) await send([{ do: "undo", action }, edit], [memory], place);
    return edit !== null;
  };
}

/**
 * @param {Done} done
 * @param {boolean} isAccepted
 */
function outcome({ saved, was_known, clashes, archived }, isAccepted) {
  const note = named(/** @type {Memory} */ (saved));
  const lead = isAccepted
    ? t(`Saved and accepted ${note}.`, `已保存并接受${note}。`)
    : t(`Saved ${note}.`, `已保存${note}。`);
  return [
    was_known ? t(`${note} was known already.`, `${note}此前已经记住了。`) : lead,
    archived.length > 0 && t(` It replaces ${named(...archived)}.`, `它取代了${named(...archived)}。`),
    clashes.length > 0 &&
      t(` It may contradict ${named(...clashes)}; see Review.`, `它可能与${named(...clashes)}冲突，请到“审核”查看。`),
  ]
    .filter(Boolean)
    .join("");
}

/**
 * @param {string} id
 * @param {Memory} [memory]
 */
function save(id, memory) {
  const [fields, accepts] = [changedFields(id, memory), here().accept ? [{ do: "accept", id }] : []];
  return attempt(async () => {
    const action = memory
      ? await editing(memory, fields, scope())
      : { do: "add", ...fields, is_global: Boolean(draftOf(id).is_global?.value) };
    if (!action) return;
    const done = await send([action, ...accepts], memory ? [memory] : []);
    dropDraft(id);
    closeDialog();
    const hasNewText = memory && memory.content !== done.saved?.content;
    announce(() => outcome(done, accepts.length > 0), done.action, hasNewText ? puttingBack(memory, done) : undefined);
  });
}

/**
 * @param {string} id
 * @param {Memory} [memory]
 */
function form(id, memory) {
  const [draft, stored] = [draftOf(id), asTyped(memory)];
  const value = (/** @type {string} */ name) => draft[name]?.value ?? stored[name];
  /** @type {(name: string, value: string) => void} */
  const change = (name, value) => setDraft(id, name, { value, base: draft[name]?.base ?? stored[name] });
  /** @param {string} name */
  const bound = (name) => ({ value: value(name), onInput: (/** @type {Event} */ event) => change(name, typed(event)) });
  const overtaken = Object.keys(draft).filter((name) => ![draft[name].base, draft[name].value].includes(stored[name]));
  /** @param {string} name */
  const conflict = (name) =>
    h(
      "div",
      { class: "conflict", role: "alert" },
      t("While you were typing, this was changed elsewhere to:", "你编辑期间，这一项在别处被改成了："),
      h("blockquote", { class: "exact" }, stored[name] || "—"),
      h(
        "div",
        { class: "actions" },
        button(t("Take that", "采用它"), () => setDraft(id, name, undefined)),
        button(t("Keep mine", "保留我的"), () => setDraft(id, name, { value: value(name), base: stored[name] })),
      ),
    );
  const onSubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    if (!overtaken.length) save(id, memory);
  };
  const discard = () => {
    dropDraft(id);
    closeDialog();
  };
  const kinds = memory ? noteKinds() : [["", t("By its wording", "根据措辞判断")], ...noteKinds()];
  const onGlobal = () => change("is_global", value("is_global") ? "" : "yes");
  return h(
    "form",
    { onSubmit },
    field(t("Text", "内容"), h("textarea", { rows: 5, ref: focusOnce, ...bound("content") })),
    memory &&
      value("content") !== stored.content &&
      hint(
        t(
          "Saving erases the old text from the store. Only this tab can undo that.",
          "保存后旧内容会从记忆库中删除，只有这个页面还能撤销。",
        ),
      ),
    h(
      "div",
      { class: "filters" },
      (!memory || isNote(memory)) &&
        field(
          t("Kind", "类型"),
          select(kinds, value("kind"), (kind) => change("kind", kind)),
        ),
      field(t("Tags, with commas between", "标签，用逗号分隔"), h("input", bound("tags"))),
    ),
    (value("kind") === "constraint" || value("guard_paths") || value("guard_commands")) &&
      h(
        "div",
        { class: "filters" },
        field(
          t("Ask before editing these files, one pattern a line", "修改这些文件前先询问，每行一个模式"),
          h("textarea", { rows: 2, ...bound("guard_paths") }),
        ),
        field(
          t("Ask before running these commands", "运行这些命令前先询问"),
          h("textarea", { rows: 2, ...bound("guard_commands") }),
        ),
      ),
    !memory &&
      h(
        "label",
        { class: "check" },
        h("input", { type: "checkbox", checked: Boolean(value("is_global")), onChange: onGlobal }),
        t("For every project", "适用于所有项目"),
      ),
    overtaken.map(conflict),
    h(
      "div",
      { class: "actions" },
      h(
        "button",
        { class: "primary", "aria-disabled": state.isSending || overtaken.length > 0 },
        here().accept ? t("Save and accept", "保存并接受") : t("Save", "保存"),
      ),
      button(t("Discard", "放弃"), discard),
    ),
  );
}

/** @param {HTMLTextAreaElement | null} text */
function focusOnce(text) {
  text?.focus();
}

/** @param {string} id of the memory, or "new" */
export function editor(id) {
  if (id === "new") return dialog("edit new", t("Add a note", "添加笔记"), closeDialog, form(id));
  const [asked, typedText] = [ask("details", { id }), draftOf(id).content?.value];
  return dialog(
    `edit ${id}`,
    t("Edit", "编辑"),
    closeDialog,
    loaded(asked, ({ memory }) => form(id, memory)),
    asked.problem &&
      typedText && [hint(t("You had typed:", "你输入的内容：")), h("blockquote", { class: "exact" }, typedText)],
  );
}
