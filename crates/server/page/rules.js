// What Claude is told in every conversation.

import { act, announce, attempt, send } from "./actions.js";
import { openDialog } from "./address.js";
import { guards, mark, origin, summary } from "./memory.js";
import { actionButton, bar, button, empty, heading, hint, loaded, row } from "./parts.js";
import { ask } from "./server.js";
import { h } from "./vendor/preact.js";
import { day, named, number, t } from "./words.js";

/** @param {Rules} rules */
export function budget({ tokens, budget }) {
  const left = number(Math.max(0, budget - tokens));
  const used = t(
    `${number(tokens)} of ${number(budget)} tokens, ${left} left`,
    `已用 ${number(tokens)} / ${number(budget)} token，剩余 ${left}`,
  );
  const meter = {
    "aria-label": used,
    "aria-valuenow": tokens,
    "aria-valuemin": 0,
    "aria-valuemax": Math.max(budget, tokens),
  };
  return [h("div", { class: "track", role: "meter", ...meter }, bar(tokens / budget, "meaning")), hint(used)];
}

/** @param {number} to */
export const raising = (to) =>
  t(`Raise the budget to ${number(to)} tokens, in every project`, `把所有项目的上限提高到 ${number(to)} token`);

/**
 * @param {number} from
 * @param {number} to
 */
export function raiseBudget(from, to) {
  const setTo = (/** @type {number} */ tokens) => send([{ do: "set_budget", tokens }], []).then(() => true);
  const words = () =>
    t(
      `Raised the brief's budget from ${number(from)} to ${number(to)} tokens, in every project.`,
      `已把所有项目的简报上限从 ${number(from)} 提高到 ${number(to)} token。`,
    );
  return attempt(async () => {
    await setTo(to);
    announce(words, null, () => setTo(from));
  });
}

/** @param {Rule} rule */
function card({ memory, place, lapses_at, said_in }) {
  const { id } = memory;
  /** @type {(label: string, key: string, action: string, words: () => string) => Child} */
  const doing = (label, key, action, words) =>
    actionButton(label, () => act([{ do: action, id }], [memory], words), { key });
  const places = {
    brief: null,
    instruction_file: t(
      "Claude reads it in CLAUDE.md or the like, so the brief leaves it out",
      "Claude 会从 CLAUDE.md 等文件里读到，简报不再重复",
    ),
    left_out: t("No room in the brief. It is told only where it applies", "简报放不下，只在用得上时才告诉 Claude"),
  };
  return row(
    memory.version,
    "card",
    summary(memory),
    mark(places[place]),
    lapses_at &&
      hint(
        t(
          `It lapses on ${day(lapses_at)}, unless you confirm it or say it again.`,
          `如果不确认，也没有再提起，它会在 ${day(lapses_at)} 失效。`,
        ),
      ),
    origin(memory, said_in),
    guards(memory),
    h(
      "div",
      { class: "actions" },
      doing(t("Confirm", "确认"), "a", "accept", () => t(`Confirmed ${named(memory)}.`, `已确认${named(memory)}。`)),
      actionButton(t("Reword", "改写"), () => openDialog({ edit: id }), { key: "e" }),
      memory.project !== null &&
        doing(t("Make global", "用于所有项目"), "g", "make_global", () =>
          t(`${named(memory)} now holds in every project.`, `${named(memory)}现在适用于所有项目。`),
        ),
      doing(t("Drop", "停用"), "r", "archive", () => t(`Dropped ${named(memory)}.`, `已停用${named(memory)}。`)),
    ),
  );
}

/** @param {Rules} all */
function content(all) {
  const isFull = all.rules.some(({ place }) => place === "left_out") && all.budget < all.max_budget;
  const none = empty(
    t("No rules yet", "还没有规则"),
    t("Tell Claude how you work, or add a rule here.", "告诉 Claude 你的做事方式，或者在这里添加一条。"),
  );
  const brief = h(
    "section",
    { class: "card first", "aria-labelledby": "brief" },
    h("h2", { id: "brief" }, t("The brief", "开场简报")),
    budget(all),
    isFull && actionButton(raising(all.max_budget), () => raiseBudget(all.budget, all.max_budget)),
    all.text &&
      h(
        "details",
        { open: matchMedia("(width >= 72rem)").matches },
        h("summary", null, t("Each conversation starts with exactly this", "每次对话开始时，Claude 看到的就是这些")),
        h("pre", { class: "block" }, all.text),
      ),
  );
  return h(
    "div",
    { class: "columns" },
    all.rules.length ? h("ul", { class: "cards" }, all.rules.map(card)) : none,
    brief,
  );
}

export function rules() {
  return [
    heading(
      t("Rules", "规则"),
      t("What Claude is told in every conversation.", "每次对话都会告诉 Claude 的内容。"),
      button(t("Add a note", "添加笔记"), () => openDialog({ edit: "new" }), "primary"),
    ),
    loaded(ask("rules"), content),
  ];
}
