// How the memory grows and what it costs, and the findings of checkup.

import { plot, shares } from "./charts.js";
import { empty, heading, loaded } from "./parts.js";
import { queue } from "./queue.js";
import { ask } from "./server.js";
import { h } from "./vendor/preact.js";
import { day, kinds, moment, number, t, tokens } from "./words.js";

const DAY_MILLISECONDS = 86_400_000;

/**
 * With the days on which nothing happened, up to today, and at most `days` of them.
 * @param {[string, number][]} counts
 * @param {number} days
 * @returns {[string, number][]}
 */
function daily(counts, days) {
  if (!counts.length) return [];
  const [byDay, now] = [new Map(counts), new Date()];
  const today = Date.UTC(now.getFullYear(), now.getMonth(), now.getDate());
  const length = Math.max(1, Math.min(days, 1 + (today - Date.parse(counts[0][0])) / DAY_MILLISECONDS));
  const dates = Array.from({ length }, (_, at) =>
    new Date(today - (length - 1 - at) * DAY_MILLISECONDS).toISOString().slice(0, 10),
  );
  return dates.map((date) => [day(`${date}T12:00`), byDay.get(date) ?? 0]);
}

/** @param {[string, number][]} points */
const sum = (points) => points.reduce((sum, [, value]) => sum + value, 0);

/** @param {Trends} trends */
function plots({ added, by_kind, tokens: spent, hook_times }) {
  const [recent, injected] = [daily(added, 366), daily(spent, 30)];
  let total = sum(added) - sum(recent);
  /** @type {[string, number][]} */
  const growth = recent.map(([label, count]) => {
    total += count;
    return [label, total];
  });
  const median = hook_times.map(([, time]) => time).sort((one, other) => one - other)[hook_times.length >> 1];
  const present = /** @type {Kind[]} */ (Object.keys(kinds())).filter((kind) => by_kind[kind]);
  return [
    plot(t("Growth", "记忆总数"), number(sum(added)), growth, "area"),
    shares(
      t("Kinds", "类型分布"),
      present.map((kind) => [kinds()[kind], by_kind[kind] ?? 0, kind]),
    ),
    plot(t("Injected, by day", "每日注入量"), tokens(sum(injected)), injected, "columns"),
    plot(
      t("Hook time of the latest prompts", "最近提问的钩子耗时"),
      t(`median ${median} ms`, `中位数 ${median} 毫秒`),
      hook_times.map(([at, time]) => [moment(at), time]),
      "columns",
    ),
  ];
}

export function health() {
  const allIsWell = empty(
    t("All is well", "一切正常"),
    t(
      "No stale, finished or duplicate note was found. Look again in a few weeks.",
      "没有发现过时、已完成或重复的笔记。过几周再来看看。",
    ),
  );
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return [
    heading(
      t("Health", "健康状况"),
      t("What the memory costs, and what would make it better.", "记忆的开销，以及可以改进的地方。"),
    ),
    loaded(ask("trends", { zone }), (trends) => h("div", { class: "charts" }, plots(trends))),
    h("h2", null, t("Checkup", "体检")),
    loaded(ask("checkup"), (findings) => queue(findings, allIsWell)),
  ];
}
