// A list of findings, settled by mouse or keyboard, one by one or in bulk.

import { act } from "./actions.js";
import { account } from "./findings.js";
import { summary } from "./memory.js";
import { actionButton, empty, heading, hint, loaded, row } from "./parts.js";
import { ask } from "./server.js";
import { state, update } from "./state.js";
import { h } from "./vendor/preact.js";
import { named, t } from "./words.js";

/** @typedef {import("./findings.js").Fix} Fix */
/** @typedef {import("./findings.js").Account & { key: string }} Card */

/**
 * A card whose memory has changed is another card, without the tick and the focus of the one that the user saw.
 * @param {Finding} finding
 * @returns {Card}
 */
function cardOf(finding) {
  const told = account(finding);
  return {
    ...told,
    key: [finding.finding, "tag" in finding && finding.tag, ...told.memories.map(({ version }) => version)].join(),
  };
}

/** @param {{ card: Card, fix: Fix }[]} chosen all with fixes of one label */
function settle(chosen) {
  const [fixes, shown] = [chosen.map(({ fix }) => fix), chosen.flatMap(({ card }) => card.memories)];
  const subjects = fixes.flatMap(({ subject }) => subject ?? []);
  /** @param {Done} done */
  const words = ({ restored }) =>
    fixes[0].did?.(subjects.length ? named(...subjects) : fixes.map(({ action }) => `#${action?.tag}`).join(", ")) +
    (restored.length ? t(` ${named(...restored)} holds again.`, `${named(...restored)}重新生效。`) : "");
  return act(
    fixes.flatMap(({ action }) => action ?? []),
    shown,
    words,
  );
}

/**
 * @param {Card[]} cards
 * @param {boolean} isTicked
 */
function tick(cards, isTicked) {
  for (const { key } of cards) state.ticked[isTicked ? "add" : "delete"](key);
  update();
}

/** @param {Card} card */
function drawn(card) {
  const { key, title, memories, captions, fixes } = card;
  const checked = state.ticked.has(key);
  const side = (/** @type {Memory} */ memory, /** @type {number} */ at) =>
    h("div", { key: memory.id }, captions?.[at] && h("span", { class: "speaker" }, captions[at]), summary(memory));
  return row(
    key,
    "card",
    h(
      "label",
      { class: "check" },
      h("input", { type: "checkbox", checked, "aria-keyshortcuts": "x", onChange: () => tick([card], !checked) }),
      h("strong", null, title),
    ),
    memories.length > 0 && h("div", { class: "sides" }, memories.map(side)),
    h(
      "div",
      { class: "actions" },
      fixes.map((fix) => actionButton(fix.label, fix.step ?? (() => settle([{ card, fix }])), { key: fix.key })),
    ),
  );
}

/**
 * @param {Finding[]} findings
 * @param {Child} ifEmpty
 */
export function queue(findings, ifEmpty) {
  const cards = findings.map(cardOf);
  if (!cards.length) return ifEmpty;
  const ticked = cards.filter(({ key }) => state.ticked.has(key));
  const offered = ticked.flatMap((card) => card.fixes.filter(({ action }) => action).map((fix) => ({ card, fix })));
  // These have no key: what is ticked may be off the screen.
  const bulk = [...new Set(offered.map(({ fix }) => fix.label))].map((label) => {
    const chosen = offered.filter(({ fix }) => fix.label === label);
    return actionButton(`${label} (${chosen.length})`, () => settle(chosen));
  });
  const checked = ticked.length === cards.length;
  return [
    h(
      "div",
      { class: "toolbar" },
      h(
        "label",
        { class: "check" },
        h("input", { type: "checkbox", checked, onChange: () => tick(cards, !checked) }),
        t(`Select all ${cards.length}`, `全选 ${cards.length} 项`),
      ),
      h("div", { class: "actions" }, bulk),
      !ticked.length &&
        hint(
          t("j and k move, x selects, and each button shows its key.", "j、k 上下移动，x 选中，各按钮上标有快捷键。"),
        ),
    ),
    h("ul", { class: "cards findings" }, cards.map(drawn)),
  ];
}

export function review() {
  const nothing = empty(
    t("Nothing waits for you", "没有待处理的事项"),
    t(
      "Rules that you state in passing, and notes that clash, will turn up here.",
      "你顺口提到的规矩，以及互相矛盾的笔记，会出现在这里。",
    ),
  );
  return [
    heading(
      t("Review", "审核"),
      t(
        "What was guessed or seems to clash, for whenever you have a minute.",
        "猜出来的内容和可能的冲突，有空时再看。",
      ),
    ),
    loaded(ask("review"), (findings) => queue(findings, nothing)),
  ];
}
