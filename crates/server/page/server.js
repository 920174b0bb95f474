// A view asks for what it needs while it is drawn. Whatever is on screen is fetched again when the store changes.

import { scope } from "./address.js";
import { state, update } from "./state.js";
import { t } from "./words.js";

const POLL_MILLISECONDS = 1000;
/** While the next answer is on its way, these keep their last one, so that typing does not make the list flicker. */
const LISTS = ["list", "conversations", "timeline", "changes", "why", "overview"];

/** @typedef {{ name: string, body: string, place: string, round?: number, answer?: unknown, problem?: Problem }} Query */

/** @type {Map<string, Query>} */
const queries = new Map();
/** @type {Map<string, unknown>} */
const lastAnswers = new Map();
/** @type {Set<Query>} */
let wanted = new Set();
/** The names of the calls that are under way. Each has one at a time, and so typing cannot pile them up. */
const loading = new Set();
/** It goes up when every answer may be out of date. */
let round = 0;
let revision = "";

export class Problem extends Error {
  /** @param {{ english: string, chinese: string }} words */
  constructor({ english, chinese }) {
    super(english);
    this.words = () => t(english, chinese);
  }
}

export const LOST = new Problem({
  english:
    "claude-mem is not answering, so this may be out of date. Run `claude-mem ui` again, and the page goes on by itself.",
  chinese: "claude-mem 没有响应，页面内容可能已经过时。重新运行 `claude-mem ui`，页面会自动恢复。",
});

/**
 * @param {string} route
 * @param {string} [body]
 */
async function send(route, body) {
  const request = body
    ? { method: "POST", headers: { "content-type": "application/json" }, body }
    : { signal: AbortSignal.timeout(5000) };
  const reply = await fetch(route, request)
    .then((response) => response.json())
    .catch(() => null);
  if (!reply) {
    update({ isLost: true });
    throw LOST;
  }
  if (reply.error) throw new Problem(reply.error);
  return reply.answer;
}

/**
 * @template {keyof Answers} Name
 * @param {Name} name
 * @param {object} fields
 * @returns {Promise<Answers[Name]>}
 */
export function call(name, fields = {}) {
  return send("api", JSON.stringify({ ...scope(), call: name, ...fields }));
}

/**
 * The latest answer, if there is one yet.
 * @template {keyof Answers} Name
 * @param {Name} name
 * @param {object} fields
 * @returns {{ answer?: Answers[Name], problem?: Problem }}
 */
export function ask(name, fields = {}) {
  const [body, place] = [
    JSON.stringify({ ...scope(), call: name, ...fields }),
    JSON.stringify([name, name !== "overview" && scope()]),
  ];
  const query = queries.get(body) ?? { name, body, place };
  queries.set(body, query);
  wanted.add(query);
  const answer = query.round === undefined && LISTS.includes(name) ? lastAnswers.get(place) : query.answer;
  if (answer) lastAnswers.set(place, answer);
  return { answer: /** @type {Answers[Name]} */ (answer), problem: query.problem };
}

/**
 * Runs `draw`, and fetches what it asked for.
 * @param {() => void} draw
 */
export function withAnswers(draw) {
  wanted = new Set();
  draw();
  const places = [...wanted].map(({ place }) => place);
  for (const place of lastAnswers.keys()) if (!places.includes(place)) lastAnswers.delete(place);
  for (const query of queries.values()) {
    if (query.round === round) continue;
    if (!wanted.has(query)) queries.delete(query.body);
    else if (!state.isLost && !loading.has(query.name)) load(query);
  }
}

/** @param {Query} query */
async function load(query) {
  const asked = round;
  loading.add(query.name);
  try {
    Object.assign(query, { answer: await send("api", query.body), problem: undefined, round: asked });
  } catch (problem) {
    if (problem !== LOST) Object.assign(query, { answer: undefined, problem, round: asked });
  }
  loading.delete(query.name);
  update();
}

/** Whether each answer on screen has come at least once. */
export function hasLoaded() {
  return [...wanted].every((query) => query.round !== undefined);
}

/** Fetches all that is on screen again, and returns when it is there. */
export async function refresh() {
  const asked = ++round;
  update();
  do await new Promise((resolve) => setTimeout(resolve, 20));
  while (!state.isLost && [...wanted].some((query) => (query.round ?? -1) < asked));
}

export async function follow() {
  for (;;) {
    const now = document.hidden && revision ? revision : await send("revision").catch(() => null);
    // An answer that failed, as it does while the store is locked, is tried again.
    const hasFailed = [...wanted].some(({ problem }) => problem);
    if (now && !document.hidden && (now !== revision || state.isLost || hasFailed)) {
      [revision, round] = [now, round + 1];
      update({ isLost: false });
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  }
}
