// Sends what the user does, says what came of it, and takes it back.

import { scope } from "./address.js";
import { call, Problem, refresh } from "./server.js";
import { settleFor, state, update } from "./state.js";
import { t } from "./words.js";

/** Longer than a double click, and than it takes to notice that the next card has moved up. */
const SETTLING_MILLISECONDS = 500;

/**
 * Runs one action at a time. A refusal becomes the message.
 * @param {() => Promise<void>} work
 */
export async function attempt(work) {
  if (state.isSending) return;
  update({ isSending: true });
  try {
    await work();
  } catch (error) {
    const words = error instanceof Problem ? error.words : () => String(error);
    update({ message: { words, isProblem: true } });
  }
  update({ isSending: false });
  settleFor(10_000);
  await refresh();
  if (!state.isSending) settleFor(SETTLING_MILLISECONDS);
}

/**
 * @param {Action[]} actions
 * @param {Memory[]} shown as the user saw them. If one has changed since, nothing is done.
 * @param {object} place
 */
export function send(actions, shown, place = scope()) {
  return call("act", { ...place, actions, seen: Object.fromEntries(shown.map(({ id, version }) => [id, version])) });
}

/**
 * @param {() => string} words
 * @param {number | null} action
 * @param {Deed["takeBack"]} [takeBack] for what the engine cannot undo by itself
 */
export function announce(words, action, takeBack) {
  const place = scope();
  const undoing = () => send([{ do: "undo", action }], [], place).then(() => true);
  const deed =
    takeBack || action ? { words, action, at: new Date().toISOString(), takeBack: takeBack ?? undoing } : undefined;
  update({ message: { words, deed }, deeds: deed ? [...state.deeds, deed] : state.deeds });
}

/**
 * @param {Action[]} actions
 * @param {Memory[]} shown
 * @param {(done: Done) => string} words
 */
export function act(actions, shown, words) {
  return attempt(async () => {
    const done = await send(actions, shown);
    announce(() => words(done), done.action);
  });
}

/** @param {Deed | undefined} deed */
export function undo(deed) {
  if (!deed) {
    const words = () =>
      t(
        "Nothing in this tab is left to undo. Changes lists earlier ones.",
        "这个页面里没有可撤销的操作了。更早的改动见“改动记录”。",
      );
    return update({ message: { words } });
  }
  return attempt(async () => {
    const without = () => state.deeds.filter((other) => other !== deed);
    const isUndone = await deed.takeBack().catch((error) => {
      // Otherwise Ctrl+Z could never get past it. An earlier one may work once the later ones are undone.
      if (!state.isLost && deed === state.deeds.at(-1)) update({ deeds: without() });
      throw error;
    });
    if (isUndone)
      update({ deeds: without(), message: { words: () => t(`Undone: ${deed.words()}`, `已撤销：${deed.words()}`) } });
  });
}
