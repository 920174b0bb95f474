// The frame: project and role, the views, language and theme.

import { here, keepAsLast, lastOf, link, scope, set, view } from "./address.js";
import { changes } from "./changes.js";
import { details } from "./details.js";
import { editor } from "./editor.js";
import { question } from "./erasure.js";
import { health } from "./health.js";
import { history } from "./history.js";
import { watchKeys } from "./keys.js";
import { memories } from "./memories.js";
import { button, field, loaded, notices, select } from "./parts.js";
import { keepingPlace, watchScrolling } from "./place.js";
import { review } from "./queue.js";
import { rules } from "./rules.js";
import { ask, follow, withAnswers } from "./server.js";
import { onUpdate, state, update } from "./state.js";
import { timeline } from "./told.js";
import { Fragment, h, render } from "./vendor/preact.js";
import { why } from "./why.js";
import { t } from "./words.js";

const views = () => [
  { name: "memories", title: t("Memories", "记忆"), draw: memories },
  { name: "rules", title: t("Rules", "规则"), draw: rules },
  { name: "history", title: t("History", "历史"), draw: history },
  { name: "told", title: t("Timeline", "时间线"), draw: timeline },
  { name: "review", title: t("Review", "审核"), draw: review },
  { name: "why", title: t("Why", "为什么"), draw: why },
  { name: "health", title: t("Health", "健康状况"), draw: health },
  { name: "changes", title: t("Changes", "改动记录"), draw: changes },
];

/**
 * Names differ at their ends, and a narrow field shows the start.
 * @param {string} project
 */
function endFirst(project) {
  const [, start, end] = project.match(/^(.+)[/\\]([^/\\]+)$/) ?? [];
  return end ? `${end} · ${start.split(/[/\\]/).filter(Boolean).reverse().join(" ‹ ")}` : project;
}

/** @param {Overview} overview */
function choosers({ projects, roles }) {
  const { project, role } = scope();
  const choose = (/** @type {Record<string, string>} */ fields) => location.assign(link(view(), fields));
  return h(
    "div",
    { class: "scope", title: project },
    field(
      t("Project", "项目"),
      select(
        projects.map((name) => [name, endFirst(name)]),
        project,
        (project) => choose({ project }),
      ),
    ),
    roles.length > 0 &&
      field(
        t("Role", "角色"),
        select([["", t("None", "无")], ...roles.map((name) => [name, name])], role ?? "", (role) => choose({ role })),
      ),
  );
}

function preferences() {
  /** @type {(name: "language" | "theme", value: string) => void} */
  const choose = (name, value) => {
    localStorage.setItem(name, value);
    update({ [name]: value });
  };
  const isDark = () => (state.theme ? state.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches);
  const other = t("zh-CN", "en");
  return h(
    "div",
    { class: "actions preferences" },
    h("button", { type: "button", lang: other, onClick: () => choose("language", other) }, t("中文", "English")),
    button(t("Light / dark", "浅色 / 深色"), () => choose("theme", isDark() ? "light" : "dark")),
  );
}

/** @param {string} current */
function navigation(current) {
  const waiting = ask("review").answer?.length;
  const entry = (/** @type {{ name: string, title: string }} */ { name, title }) =>
    h(
      "a",
      { href: lastOf(name), "aria-current": name === current && "page" },
      title,
      name === "review" && Boolean(waiting) && h("span", { class: "count" }, waiting),
    );
  return h("nav", { "aria-label": t("Pages", "页面") }, views().map(entry));
}

function app() {
  const [{ project, open, edit }, overview] = [here(), ask("overview")];
  const { name, title, draw } = views().find(({ name }) => name === view()) ?? views()[0];
  // The address names its project, so that it means the same wherever the server is started next.
  if (!project && overview.answer) set({ project: overview.answer.project, role: overview.answer.role });
  const dialog = project && ((edit && editor(edit)) || (open && details(open)));
  if (project) keepAsLast();
  document.title = `${title} · claude-mem`;
  document.documentElement.lang = state.language;
  document.documentElement.dataset.theme = state.theme;
  return h(
    Fragment,
    null,
    // First, so that Undo is one press of Tab from the top.
    !dialog && !state.question && notices(),
    h(
      "header",
      null,
      h("div", { class: "brand" }, h("img", { src: "icon.svg", alt: "" }), "claude-mem"),
      project && overview.answer && choosers(overview.answer),
      project && navigation(name),
      preferences(),
    ),
    h("main", { tabIndex: -1 }, h("div", { key: name }, project ? draw() : loaded(overview, () => null))),
    dialog,
    state.question && question(state.question),
  );
}

const root = document.body.appendChild(document.createElement("div"));
root.id = "app";
onUpdate(() => withAnswers(() => keepingPlace(() => render(app(), root))));
watchScrolling();
watchKeys();
addEventListener("popstate", () => {
  state.question?.answer(false);
  update({ message: state.message?.isProblem ? null : state.message });
});
update();
follow();
