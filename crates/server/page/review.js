// What waits for the user's word.

import { empty, h, heading } from "./dom.js";
import { queue } from "./queue.js";
import { call } from "./server.js";
import { t } from "./words.js";

/** @returns {View} */
export function review() {
  const waiting = queue(
    empty(
      t("Nothing waits for you", "没有待处理的事项"),
      t(
        "Rules that you state in passing, and notes that clash, will turn up here.",
        "你顺口提到的规矩，以及互相矛盾的笔记，会出现在这里。",
      ),
    ),
  );
  const lead = t(
    "Nothing that was guessed becomes a standing order until you say so.",
    "猜出来的内容，要你点头才会成为规矩。",
  );
  return {
    element: h("div", {}, heading(t("Review", "审核"), lead), waiting.element),
    load: () => waiting.draw(call("review"), true),
  };
}
