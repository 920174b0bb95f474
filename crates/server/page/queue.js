// A list of findings, settled by mouse or keyboard, one by one or in bulk.

import { button, fill, h } from "./dom.js";
import { account } from "./findings.js";
import { summary } from "./memory.js";
import { act } from "./server.js";
import { t } from "./words.js";

/** @typedef {import("./findings.js").Fix} Fix */

/** More would only slow the page. The rest move up as these are settled. */
const MAX_SHOWN = 200;

/** @param {HTMLElement} ifEmpty */
export function queue(ifEmpty) {
  const [list, bulk] = [h("ul", { class: "findings" }), h("div", { class: "actions" })];
  /** @type {HTMLInputElement} */
  const all = h("input", { type: "checkbox", onchange: () => choose(cards, all.checked) });
  const keys = h(
    "p",
    { class: "hint" },
    t("j and k move, x selects, and each button shows its key.", "j、k 上下移动，x 选中，各按钮上标有快捷键。"),
  );
  const toolbar = h(
    "div",
    { class: "toolbar" },
    h("label", { class: "check" }, all, t("Select all", "全选")),
    bulk,
    keys,
  );
  const element = h("div", { onkeydown });
  /** @type {{ item: HTMLElement, box: HTMLInputElement, fixes: Fix[] }[]} */
  let cards = [];
  /** Where the focus goes once the list has been drawn again. */
  let place = -1;
  let isBusy = false;

  const chosen = () => cards.filter(({ box }) => box.checked);
  /** @param {Fix} fix */
  const fixButton = (fix) => {
    const element = button(fix.label, () => apply(fix));
    element.append(h("kbd", { "aria-hidden": "true" }, fix.key));
    element.setAttribute("aria-keyshortcuts", fix.key);
    return element;
  };

  /** The fixes of the chosen findings, of which those with one label are joined. */
  function bulkFixes() {
    /** @type {Map<string, Fix[]>} */
    const alike = new Map();
    for (const fix of chosen().flatMap(({ fixes }) => fixes.filter(({ actions }) => actions))) {
      alike.set(fix.label, [...(alike.get(fix.label) ?? []), fix]);
    }
    return [...alike].map(([label, fixes]) => ({
      key: fixes[0].key,
      label: `${label} (${fixes.length})`,
      actions: fixes.flatMap(({ actions }) => actions ?? []),
    }));
  }

  /**
   * @param {typeof cards} some
   * @param {boolean} isChosen
   */
  function choose(some, isChosen) {
    for (const { box } of some) box.checked = isChosen;
    all.checked = cards.length > 0 && chosen().length === cards.length;
    fill(bulk, ...bulkFixes().map(fixButton));
  }

  /** @param {Fix} fix */
  async function apply({ actions, open }) {
    // A key that is pressed twice must not settle a finding that has not been seen.
    if (isBusy) return;
    place = Math.max(
      0,
      cards.findIndex(({ item }) => item.contains(document.activeElement)),
    );
    if (!actions) return open?.();
    isBusy = true;
    await act(actions, t("Settled.", "已处理。"));
  }

  /** @param {KeyboardEvent} event */
  function onkeydown({ key, ctrlKey, metaKey, altKey, repeat }) {
    const at = cards.findIndex(({ item }) => item.contains(document.activeElement));
    if (ctrlKey || metaKey || altKey) return;
    if (key === "j" || key === "k") return cards[at + (key === "j" ? 1 : -1)]?.item.focus();
    if (key === "x" && cards[at]) return choose([cards[at]], !cards[at].box.checked);
    const fix = (chosen().length ? bulkFixes() : cards[at]?.fixes)?.find((fix) => fix.key === key);
    // After the key's own effect, or it would be typed into the editor.
    if (fix && !repeat) setTimeout(() => apply(fix));
  }

  /** @param {Finding} finding */
  function card(finding) {
    const { title, memories, captions, fixes } = account(finding);
    const box = h("input", { type: "checkbox", onchange: () => choose([], false) });
    const sides = memories
      .slice(0, 20)
      .map((memory, at) =>
        h("div", {}, captions?.[at] && h("span", { class: "speaker" }, captions[at]), summary(memory)),
      );
    const item = h(
      "li",
      { class: "card", tabindex: -1 },
      h("label", { class: "check" }, box, h("strong", {}, title)),
      sides.length > 0 && h("div", { class: "sides" }, ...sides),
      h("div", { class: "actions" }, ...fixes.map(fixButton)),
    );
    return { item, box, fixes };
  }

  return {
    element,
    /**
     * @param {Promise<Finding[]>} coming
     * @param {boolean} takesFocus
     */
    async draw(coming, takesFocus) {
      const findings = await coming.finally(() => {
        isBusy = false;
      });
      cards = findings.slice(0, MAX_SHOWN).map(card);
      fill(list, ...cards.map(({ item }) => item));
      fill(element, ...(cards.length ? [toolbar, list] : [ifEmpty]));
      choose([], false);
      if (takesFocus || place >= 0)
        cards[Math.min(Math.max(place, 0), cards.length - 1)]?.item.focus({ preventScroll: place < 0 });
      place = -1;
    },
  };
}
