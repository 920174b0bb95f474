// What each finding of review or checkup means, and what can be done about it.

import { edit, forget } from "./memory.js";
import { t } from "./words.js";

/**
 * A fix either is a list of actions, which can be done in bulk, or opens a dialog.
 * @typedef {{ key: string, label: string, actions?: Action[], open?: () => void }} Fix
 * @typedef {{ title: string, memories: Memory[], captions?: string[], fixes: Fix[] }} Account
 */

const MAX_BRIEF_TOKENS = 1500;

/**
 * @param {string} key
 * @param {string} label
 * @param {Action[]} actions
 * @returns {Fix}
 */
const fix = (key, label, ...actions) => ({ key, label, actions });
const archive = (/** @type {Memory} */ { id }) => fix("r", t("Archive", "归档"), { do: "archive", id });

/**
 * @param {Finding} found
 * @returns {Account}
 */
export function account(found) {
  switch (found.finding) {
    case "proposal": {
      const { memory, conversations, would_replace } = found;
      const accept = { do: "accept", id: memory.id };
      const origin = memory.source.startsWith("model:")
        ? t("Written by a model", "模型写的")
        : t("Said in passing", "你顺口提到的");
      const repeats =
        conversations > 1 ? t(`, in ${conversations} conversations`, `，出现在 ${conversations} 次对话里`) : "";
      return {
        title: `${origin}${repeats}${t(". Keep it?", "。要留下吗？")}`,
        memories: [memory, ...would_replace],
        captions: would_replace.length
          ? [t("Proposed", "待确认"), ...would_replace.map(() => t("It would replace", "将取代"))]
          : [],
        fixes: [
          fix("a", t("Accept", "接受"), accept),
          { key: "e", label: t("Edit and accept", "修改后接受"), open: () => edit(memory, [accept]) },
          fix("r", t("Reject", "拒绝"), { do: "reject", id: memory.id }),
        ],
      };
    }
    case "clash":
    case "duplicate": {
      const [older, newer] = [found.older.id, found.newer.id];
      return {
        title:
          found.finding === "clash"
            ? t("These two may contradict each other.", "这两条可能互相矛盾。")
            : t("These two seem to say the same.", "这两条说的像是一回事。"),
        memories: [found.older, found.newer],
        captions: [t("Older", "较早"), t("Newer", "较新")],
        fixes: [
          fix("n", t("Keep the newer", "保留较新的"), { do: "keep", id: newer, over: older }),
          fix("o", t("Keep the older", "保留较早的"), { do: "keep", id: older, over: newer }),
          fix("b", t("Keep both", "两条都保留"), { do: "keep_both", ids: [older, newer] }),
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
        fixes: [fix("a", t("Accept for the team", "为团队接受"), { do: "accept_shared", id: found.memory.id })],
      };
    case "withdrawn":
      return {
        title: t("This was forgotten on request. Erase it for good?", "这些内容已按你的要求撤下。要彻底删除吗？"),
        memories: found.memories,
        fixes: [
          { key: "f", label: t("Forget…", "彻底删除…"), open: () => forget(found.memories) },
          fix("u", t("Bring it back", "恢复"), { do: "undo_forget", ids: found.memories.map(({ id }) => id) }),
        ],
      };
    case "unguarded": {
      const [{ id }, paths] = [found.memory, found.suggested_guards];
      return {
        title: t(
          `Should Claude Code ask before it edits ${paths.join(" or ")}?`,
          `Claude Code 修改 ${paths.join("、")} 之前要先问你吗？`,
        ),
        memories: [found.memory],
        fixes: [
          fix("g", t("Ask me first", "先问我"), { do: "guard", id, paths }),
          fix("d", t("Do not ask", "不用问"), { do: "decline_guard", id }),
        ],
      };
    }
    case "finished":
      return {
        title: t("This work is finished.", "这项工作已经完成。"),
        memories: [found.memory],
        fixes: [archive(found.memory)],
      };
    case "stale":
    case "missing_file":
      return {
        title:
          found.finding === "missing_file"
            ? t(`The repository no longer has ${found.path}.`, `仓库里已经没有 ${found.path} 了。`)
            : t("This may be outdated.", "这条可能已经过时。"),
        memories: [found.memory],
        fixes: [
          fix("a", t("It still holds", "仍然有效"), { do: "accept", id: found.memory.id }),
          { key: "e", label: t("Edit", "编辑"), open: () => edit(found.memory) },
          archive(found.memory),
        ],
      };
    case "rare_tag": {
      const { tag, nearest } = found;
      const merge = nearest
        ? [fix("m", t(`Merge into #${nearest}`, `并入 #${nearest}`), { do: "replace_tag", tag, by: nearest })]
        : [];
      return {
        title: t(`The tag #${tag} is hardly used.`, `标签 #${tag} 几乎没用过。`),
        memories: [],
        fixes: [...merge, fix("r", t("Remove the tag", "删除标签"), { do: "replace_tag", tag })],
      };
    }
    case "brief_over_budget": {
      const [last, count] = [found.left_out.slice(-1), found.left_out.length];
      const raise =
        found.tokens < MAX_BRIEF_TOKENS ? [fix("i", t("Raise the budget", "提高上限"), { do: "raise_budget" })] : [];
      return {
        title: t(
          `The brief has no room for ${count} of its notes. This is the last in line.`,
          `简报放不下其中 ${count} 条笔记。排在最后的是这一条。`,
        ),
        memories: last,
        fixes: [...raise, ...last.map(archive)],
      };
    }
  }
}
