// What was typed into the editor and not saved yet. It outlasts Esc, Back and a reload, and ends with the tab.

import { scope } from "./address.js";
import { update } from "./state.js";

/**
 * Only the fields that were touched, each with the stored value that the user began from.
 * @typedef {Record<string, { value: string, base: string }>} Draft
 */

const key = (/** @type {string} */ id) => `draft ${id === "new" ? JSON.stringify(scope()) : id}`;

/**
 * @param {string} id of the memory, or "new"
 * @returns {Draft}
 */
export function draftOf(id) {
  return JSON.parse(sessionStorage.getItem(key(id)) ?? "{}");
}

/**
 * @param {string} id
 * @param {string} name
 * @param {Draft[string] | undefined} field
 */
export function setDraft(id, name, field) {
  sessionStorage.setItem(key(id), JSON.stringify({ ...draftOf(id), [name]: field }));
  update();
}

/** @param {string} id */
export function dropDraft(id) {
  sessionStorage.removeItem(key(id));
}
