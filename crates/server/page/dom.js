// Builds elements. Text only ever becomes a text node, so nothing that is stored can become markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, ...children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {string} [look]
 */
export function button(label, onclick, look) {
  return h("button", { type: "button", class: look, onclick }, label);
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
  return h("label", { class: "field" }, h("span", {}, label), control);
}

/**
 * @param {[value: string, label: string][]} options
 * @param {string} [chosen]
 * @param {Attributes} attributes
 */
export function select(options, chosen, attributes = {}) {
  return h(
    "select",
    attributes,
    ...options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}

/**
 * @param {string} title
 * @param {string} advice
 */
export function empty(title, advice) {
  return h("div", { class: "empty" }, h("strong", {}, title), h("p", {}, advice));
}

/**
 * @param {string} title
 * @param {string} lead
 * @param {Child[]} actions
 */
export function heading(title, lead, ...actions) {
  return h("div", { class: "heading" }, h("div", {}, h("h1", {}, title), h("p", {}, lead)), ...actions);
}

/**
 * @param {number} share of its parent's width
 * @param {string} look
 */
export function bar(share, look) {
  const element = h("span", { class: `bar ${look}` });
  element.style.width = `${100 * Math.min(1, Math.max(0, share))}%`;
  return element;
}

/**
 * Runs `step` once the calls have paused.
 * @param {() => unknown} step
 */
export function whenIdle(step) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = window.setTimeout(step, 120);
  };
}

/**
 * @param {string} title
 * @param {Child[]} content
 */
export function dialog(title, ...content) {
  /** @type {HTMLDialogElement} */
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() }, h("h2", {}, title), ...content);
  document.body.append(element);
  element.showModal();
  return element;
}
