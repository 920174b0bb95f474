// The frame: project and role, the pages, language and theme.

import { button, field, fill, h, select } from "./dom.js";
import { health } from "./health.js";
import { memories } from "./memories.js";
import { review } from "./review.js";
import { call, scope, status, tell } from "./server.js";
import { told } from "./told.js";
import { why } from "./why.js";
import { language, t } from "./words.js";

const PAGES = [
  { name: "memories", title: t("Memories", "记忆"), make: memories },
  { name: "review", title: t("Review", "审核"), make: review },
  { name: "told", title: t("Timeline", "时间线"), make: told },
  { name: "why", title: t("Why", "为什么"), make: why },
  { name: "health", title: t("Health", "健康状况"), make: health },
];

const [main, waiting] = [h("main", { tabindex: -1 }), h("span", { class: "count" })];
const links = PAGES.map(({ name, title }) => h("a", { href: `#${name}` }, title, name === "review" && waiting));
/** @type {View} */
let view;

async function refresh() {
  const focused = document.activeElement?.getAttribute("data-id");
  await view.load();
  if (document.activeElement === document.body && view.element.isConnected && focused) {
    /** @type {HTMLElement} */ (main.querySelector(`[data-id="${CSS.escape(focused)}"]`) ?? main).focus();
  }
  const count = (await call("review")).length;
  fill(waiting, count > 0 && String(count));
}

function open() {
  const at = Math.max(
    0,
    PAGES.findIndex(({ name }) => location.hash === `#${name}`),
  );
  for (const link of links) link.setAttribute("aria-current", link === links[at] ? "page" : "false");
  document.title = `${PAGES[at].title} · claude-mem`;
  view = PAGES[at].make();
  fill(main, view.element);
  return refresh();
}

/** @param {Overview} overview */
function choosers({ projects, roles }) {
  const onchange = () => {
    sessionStorage.setItem(
      "scope",
      JSON.stringify(Object.assign(scope, { project: project.value, role: role.value || null })),
    );
    return open();
  };
  const project = select(
    projects.map((name) => [name, name]),
    scope.project,
    { onchange },
  );
  const role = select(
    [["", t("None", "无")], ...roles.map((name) => /** @type {[string, string]} */ ([name, name]))],
    scope.role ?? "",
    { onchange },
  );
  return h("div", { class: "scope" }, field(t("Project", "项目"), project), field(t("Role", "角色"), role));
}

function preferences() {
  const { dataset } = document.documentElement;
  dataset.theme = localStorage.getItem("theme") ?? "";
  const theme = button(t("Light / dark", "浅色 / 深色"), () => {
    const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = isDark ? "light" : "dark";
    localStorage.setItem("theme", dataset.theme);
  });
  const other = button(t("中文", "English"), () => {
    localStorage.setItem("language", t("zh-CN", "en"));
    location.reload();
  });
  other.lang = t("zh-CN", "en");
  return h("div", { class: "actions preferences" }, other, theme);
}

window.addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  tell(event.reason?.message ?? String(event.reason));
});

async function start() {
  document.documentElement.lang = language;
  const frame = h("header", {}, h("div", { class: "brand" }, h("img", { src: "icon.svg", alt: "" }), "claude-mem"));
  fill(document.body, frame, main, status);
  const settings = preferences();
  const overview = await call("overview");
  Object.assign(scope, { project: overview.project, role: overview.role });
  frame.append(choosers(overview), h("nav", { "aria-label": t("Pages", "页面") }, ...links), settings);
  window.addEventListener("hashchange", () => {
    main.focus({ preventScroll: true });
    return open();
  });
  document.addEventListener("changed", refresh);
  await open();
}

start();
