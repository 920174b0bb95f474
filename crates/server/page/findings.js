// What each finding of review or checkup means, and what can be done about it.

import { openDialog } from "./address.js";
import { forget } from "./erasure.js";
import { raiseBudget, raising } from "./rules.js";
import { named, t } from "./words.js";

/**
 * A fix either is an action, which can be done in bulk, or has a step of its own. `did` names the `subject`s of all the
 * findings that got it.
 * @typedef {{ key: string, label: string, action?: Action, subject?: Memory, did?: (subjects: string) => string, step?: () => unknown }} Fix
 * @typedef {{ title: string, memories: Memory[], captions?: string[], fixes: Fix[] }} Account
 */

const MAX_BRIEF_TOKENS = 1500;

/**
 * @param {string} key
 * @param {string} label
 * @param {Action} action
 * @param {Memory | undefined} subject
 * @param {(subjects: string) => string} did
 * @returns {Fix}
 */
const fix = (key, label, action, subject, did) => ({ key, label, action, subject, did });
const archive = (/** @type {Memory} */ memory) =>
  fix("r", t("Archive", "归档"), { do: "archive", id: memory.id }, memory, (it) =>
    t(`Archived ${it}.`, `已归档${it}。`),
  );

/**
 * @param {Finding} found
 * @returns {Account}
 */
export function account(found) {
  switch (found.finding) {
    case "proposal": {
      const { memory, conversations, would_replace } = found;
      const { id } = memory;
      const origin = memory.source.startsWith("model:")
        ? t("Written by a model", "模型写的")
        : t("Said in passing", "你顺口提到的");
      const repeats =
        conversations > 1 ? t(`, in ${conversations} conversations`, `，出现在 ${conversations} 次对话里`) : "";
      const instead = () =>
        would_replace.length
          ? t(` It replaces ${named(...would_replace)}.`, `它取代了${named(...would_replace)}。`)
          : "";
      return {
        title: `${origin}${repeats}${t(". Keep it?", "。要留下吗？")}`,
        memories: [memory, ...would_replace],
        captions: would_replace.length
          ? [t("Proposed", "待确认"), ...would_replace.map(() => t("It would replace", "将取代"))]
          : [],
        fixes: [
          fix(
            "a",
            t("Accept", "接受"),
            { do: "accept", id },
            memory,
            (it) => t(`Accepted ${it}.`, `已接受${it}。`) + instead(),
          ),
          { key: "e", label: t("Edit and accept", "修改后接受"), step: () => openDialog({ edit: id, accept: 1 }) },
          fix("r", t("Reject", "拒绝"), { do: "reject", id }, memory, (it) => t(`Rejected ${it}.`, `已拒绝${it}。`)),
        ],
      };
    }
    case "clash":
    case "duplicate": {
      const { older, newer } = found;
      /** @type {(key: string, label: string, winner: Memory, loser: Memory) => Fix} */
      const keep = (key, label, winner, loser) =>
        fix(key, label, { do: "keep", id: winner.id, over: loser.id }, loser, (it) =>
          t(`Archived ${it}, in favour of ${named(winner)}.`, `已归档${it}，保留${named(winner)}。`),
        );
      return {
        title:
          found.finding === "clash"
            ? t("These two may contradict each other.", "这两条可能互相矛盾。")
            : t("These two seem to say the same.", "这两条说的像是一回事。"),
        memories: [older, newer],
        captions: [t("Older", "较早"), t("Newer", "较新")],
        fixes: [
          keep("n", t("Keep the newer", "保留较新的"), newer, older),
          keep("o", t("Keep the older", "保留较早的"), older, newer),
          fix("b", t("Keep both", "两条都保留"), { do: "keep_both", ids: [older.id, newer.id] }, older, (it) =>
            t(`Kept ${it} beside ${named(newer)}.`, `已同时保留${it}和${named(newer)}。`),
          ),
        ],
      };
    }
    case "awaiting_admin":
      return {
        title: t(
          "This was shared with the team. Should it hold for everyone?",
          "这条已共享给团队。要让它对所有人生效吗？",
        ),
        memories: [found.memory],
        fixes: [
          fix(
            "a",
            t("Accept for the team, for good", "为团队接受（无法撤销）"),
            { do: "accept_shared", id: found.memory.id },
            found.memory,
            (it) => t(`Accepted ${it} for the team.`, `已为团队接受${it}。`),
          ),
        ],
      };
    case "withdrawn": {
      const { memories } = found;
      return {
        title: t("This was forgotten on request. Erase it for good?", "这些内容已按你的要求撤下。要彻底删除吗？"),
        memories,
        fixes: [
          { key: "f", label: t("Forget…", "彻底删除…"), step: () => forget(memories) },
          fix(
            "u",
            t("Bring it back", "恢复"),
            { do: "undo_forget", ids: memories.map(({ id }) => id) },
            memories[0],
            (it) => t(`Brought back ${it}, and what went with it.`, `已恢复${it}以及一同撤下的内容。`),
          ),
        ],
      };
    }
    case "unguarded": {
      const [{ memory }, paths] = [found, found.suggested_guards];
      return {
        title: t(
          `Should Claude Code ask before it edits ${paths.join(" or ")}?`,
          `Claude Code 修改 ${paths.join("、")} 之前要先问你吗？`,
        ),
        memories: [memory],
        fixes: [
          fix("g", t("Ask me first", "先问我"), { do: "edit", id: memory.id, guard_paths: paths }, memory, (it) =>
            t(`Added a guard to ${it}.`, `已为${it}加上守卫。`),
          ),
          fix("d", t("Do not ask", "不用问"), { do: "decline_guard", id: memory.id }, memory, (it) =>
            t(`Left ${it} without a guard.`, `${it}不设守卫。`),
          ),
        ],
      };
    }
    case "finished":
      return {
        title: t("This work seems to be finished.", "这项工作似乎已经完成。"),
        memories: [found.memory],
        fixes: [
          fix("a", t("Keep it", "保留"), { do: "keep_finished", id: found.memory.id }, found.memory, (it) =>
            t(`Kept ${it}.`, `已保留${it}。`),
          ),
          archive(found.memory),
        ],
      };
    case "stale":
    case "missing_file": {
      const { memory } = found;
      return {
        title:
          found.finding === "missing_file"
            ? t(`The repository no longer has ${found.path}.`, `仓库里已经没有 ${found.path} 了。`)
            : t("This may be outdated.", "这条可能已经过时。"),
        memories: [memory],
        fixes: [
          fix("a", t("It still holds", "仍然有效"), { do: "accept", id: memory.id }, memory, (it) =>
            t(`Confirmed ${it}.`, `已确认${it}。`),
          ),
          { key: "e", label: t("Edit", "编辑"), step: () => openDialog({ edit: memory.id }) },
          archive(memory),
        ],
      };
    }
    case "rare_tag": {
      const { tag, nearest } = found;
      const merge = fix(
        "m",
        t(`Merge into #${nearest}`, `并入 #${nearest}`),
        { do: "replace_tag", tag, by: nearest },
        undefined,
        (it) => t(`Merged ${it} into #${nearest}.`, `已把 ${it} 并入 #${nearest}。`),
      );
      return {
        title: t(`The tag #${tag} is hardly used.`, `标签 #${tag} 几乎没用过。`),
        memories: [],
        fixes: [
          fix("a", t("Keep the tag", "保留标签"), { do: "keep_tag", tag }, undefined, (it) =>
            t(`Kept ${it}.`, `已保留 ${it}。`),
          ),
          ...(nearest ? [merge] : []),
          fix("r", t("Remove the tag", "删除标签"), { do: "replace_tag", tag }, undefined, (it) =>
            t(`Removed ${it}.`, `已删除 ${it}。`),
          ),
        ],
      };
    }
    case "brief_over_budget": {
      const [last, count] = [found.left_out.slice(-1), found.left_out.length];
      const raise = {
        key: "i",
        label: raising(MAX_BRIEF_TOKENS),
        step: () => raiseBudget(found.tokens, MAX_BRIEF_TOKENS),
      };
      return {
        title: t(
          `The brief has no room for ${count} of its notes. This is the last in line.`,
          `简报放不下其中 ${count} 条笔记。排在最后的是这一条。`,
        ),
        memories: last,
        fixes: [...(found.tokens < MAX_BRIEF_TOKENS ? [raise] : []), ...last.map(archive)],
      };
    }
  }
}
