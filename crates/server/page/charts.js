// Small plots. Each has its figures as text too, for whoever cannot see it.

import { bar } from "./parts.js";
import { h } from "./vendor/preact.js";
import { number, t } from "./words.js";

const [WIDTH, HEIGHT] = [300, 100];

/**
 * @param {string} title
 * @param {string} headline
 * @param {Child[]} content
 */
function figure(title, headline, ...content) {
  const nothing = h(
    "p",
    { class: "hint" },
    t("Nothing yet. It fills as you work with Claude.", "还没有数据。和 Claude 多聊几次就有了。"),
  );
  const caption = h("figcaption", null, h("span", null, title), content.length > 0 && h("strong", null, headline));
  return h("figure", { class: "card" }, caption, ...(content.length ? content : [nothing]));
}

/**
 * @param {string} title
 * @param {string} headline
 * @param {[label: string, value: number][]} points
 * @param {"area" | "columns"} form
 */
export function plot(title, headline, points, form) {
  if (!points.some(([, value]) => value > 0)) return figure(title, headline);
  const most = Math.max(...points.map(([, value]) => value));
  const step = WIDTH / Math.max(points.length, form === "area" ? 1 : 14);
  const top = (/** @type {number} */ value) => HEIGHT * (1 - value / most);
  const outline = points
    .map(([, value], at) => `${at * step},${top(value)} ${(at + 1) * step},${top(value)}`)
    .join(" ");
  const marks = points.map(([label, value], at) => {
    const [y, width] = form === "area" ? [0, step] : [top(value), 0.75 * step];
    return h(
      "rect",
      { class: form, x: at * step, y, width, height: HEIGHT - y },
      h("title", null, `${label}: ${value}`),
    );
  });
  const [first, last] = [points[0][0], points[points.length - 1][0]];
  const peak = t(`peak ${number(most)}`, `最高 ${number(most)}`);
  const drawing = h(
    "svg",
    {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": `${title}: ${first} – ${last}, ${peak}`,
    },
    form === "area" && h("polygon", { points: `0,${HEIGHT} ${outline} ${WIDTH},${HEIGHT}` }),
    ...marks,
  );
  return figure(
    title,
    headline,
    drawing,
    h("div", { class: "axis hint" }, ...[first, peak, last].map((text) => h("span", null, text))),
  );
}

/**
 * @param {string} title
 * @param {[label: string, value: number, look: string][]} rows
 */
export function shares(title, rows) {
  const most = Math.max(...rows.map(([, value]) => value));
  const row = (/** @type {(typeof rows)[number]} */ [label, value, look]) =>
    h(
      "div",
      { class: "share" },
      h("span", null, label),
      h("div", { class: "track" }, bar(value / most, look)),
      h("span", null, number(value)),
    );
  return figure(title, "", ...rows.map(row));
}
