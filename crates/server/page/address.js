// The address names the view, the project, each filter and the open dialog, as in #memories?project=shop&q=refund.

import { update } from "./state.js";

/** @typedef {Record<string, string | number | null | undefined>} Fields */

const DIALOGS = ["open", "edit", "accept"];

export function view() {
  return location.hash.slice(1).split("?")[0] || "memories";
}

/** @returns {Record<string, string>} */
export function here() {
  return Object.fromEntries(new URLSearchParams(location.hash.replace(/^[^?]*/, "")));
}

export function scope() {
  const { project, role } = here();
  return { project, role: role || null };
}

/**
 * In the same project and role.
 * @param {string} name
 * @param {Fields} fields
 */
export function link(name, fields = {}) {
  const given = Object.entries({ ...scope(), ...fields }).filter(([, value]) => value);
  return `#${name}?${new URLSearchParams(given.map(([key, value]) => [key, String(value)]))}`;
}

/** The address of what lies under the dialog. */
export function page() {
  return link(view(), { ...here(), ...Object.fromEntries(DIALOGS.map((key) => [key, null])) });
}

/**
 * The view as the user last left it.
 * @param {string} name
 */
export function lastOf(name) {
  return (name !== view() && sessionStorage.getItem(link(name))) || link(name);
}

export function keepAsLast() {
  sessionStorage.setItem(link(view()), page());
}

/**
 * For typing and filters, which are no step of their own for Back.
 * @param {Fields} fields
 */
export function set(fields) {
  history.replaceState(history.state, "", link(view(), { ...here(), ...fields }));
  update();
}

/** @param {Fields} fields */
export function openDialog(fields) {
  const address = link(view(), { ...here(), open: null, edit: null, accept: null, ...fields });
  history.pushState({ scroll: scrollY }, "", address);
  update({ message: null });
}

export function closeDialog() {
  set({ open: null, edit: null, accept: null });
}

/**
 * The start and the end of the days in two date fields, in the browser's zone.
 * @param {string} [first]
 * @param {string} [last]
 */
export function period(first, last) {
  /** @type {(day: string | undefined, time: string) => Date | null} */
  const moment = (day, time) => {
    // A year past this one may not exist in UTC, and a date that is still being typed is in the year 2.
    const known = day && day.length === 10 && day < "9999" ? day : "9998-12-31";
    const date = new Date(`${known < "1000" ? "1000-01-01" : known}T${time}`);
    return day && !Number.isNaN(date.getTime()) ? date : null;
  };
  return { since: moment(first, "00:00"), until: moment(last, "23:59:59.999") };
}
