// Keeps what is typed or ticked in a form until it is saved or discarded.
//
// A draft holds the value that it was begun from. If the page now has another, both are shown.

import { stored, storedNames } from "./page.js";

const FIELDS = "textarea, select, input:not([type=hidden], [type=file], [type=submit])";
const SECRET = "[data-secret], [type=password], [autocomplete=one-time-code]";
const VERSIONS = ["seen", "revision"];
const notes = document.getElementById("form-notes");
const drafts = new Map(); // also those that are not stored: secrets, and all if storage is off
const newer = new WeakMap(); // for a form, by name, stored values that it was not drawn with
let leaving;

const isTick = (field) => field.type === "checkbox" || field.type === "radio";
const isText = (field) => !isTick(field) && !field.options;
const valueOf = (field) => (isTick(field) && !field.checked ? "" : field.value);
const same = (one, other) => one.trim() === other.trim();
const namesakes = (form, name) => fieldsOf(form).filter((field) => field.name === name);

export const isOwn = (form) => form.matches(".composer, [data-own]");
export const isChanged = (form) => fieldsOf(form).some(differs);
export const hasTyped = (form) => fieldsOf(form).filter(isText).some(differs);
export const holdsSecret = () =>
  fieldsOf(document).some((field) => field.closest(SECRET) && differs(field));

export function fieldsOf(root) {
  return Array.from(root.querySelectorAll(FIELDS)).filter(
    ({ name, form }) => name && form?.getAttribute("method") === "post" && !isOwn(form),
  );
}

// A hidden field in a part that is drawn later does not count, or the name would change meanwhile.
export function nameOf(form) {
  const hidden = Array.from(form.querySelectorAll("[type=hidden]:not(:scope [id] *)"));
  const naming = hidden.filter(({ name }) => !VERSIONS.includes(name));
  return [form.getAttribute("action"), ...naming.map(({ value }) => value)].join(" ");
}

// The form that a redraw has put in this one's place, if any.
export function present(form) {
  if (form.isConnected) return form;
  return Array.from(document.forms).find((each) => nameOf(each) === nameOf(form)) ?? form;
}

// A tick means something only in the version of the list in which it was made.
function keyOf(field) {
  const { form, name } = field;
  const versions = VERSIONS.map((each) => form.querySelector(`[name=${each}]`)?.value);
  const which = isTick(field) ? [field.value, ...versions] : namesakes(form, name).indexOf(field);
  return `draft ${nameOf(form)} ${name} ${which}`;
}

function drawnValue(field) {
  if (isTick(field)) return field.defaultChecked ? field.value : "";
  if (!field.options) return field.defaultValue;
  const options = Array.from(field.options);
  return (options.find((option) => option.defaultSelected) ?? options[0])?.value ?? "";
}

function storedValue(field) {
  const values = newer.get(field.form)?.get(field.name);
  if (!values) return drawnValue(field);
  if (isTick(field)) return values.includes(field.value) ? field.value : "";
  return values[namesakes(field.form, field.name).indexOf(field)] ?? "";
}

function learn(form, name, values) {
  newer.set(form, (newer.get(form) ?? new Map()).set(name, values));
}

function differs(field) {
  return !same(valueOf(field), storedValue(field));
}

function put(field, value) {
  if (isTick(field)) field.checked = Boolean(value);
  else field.value = value;
}

function read(key) {
  try {
    return drafts.get(key) ?? JSON.parse(stored(key));
  } catch {
    return null;
  }
}

function forget(key) {
  drafts.delete(key);
  stored(key, "");
}

function keep(field) {
  const key = keyOf(field);
  if (valueOf(field) === storedValue(field)) return forget(key);
  const draft = { value: valueOf(field), was: read(key)?.was ?? storedValue(field) };
  if (isText(field)) draft.typedOn = location.search; // another query lists other things
  drafts.set(key, draft);
  if (!field.closest(SECRET)) stored(key, JSON.stringify(draft));
}

function note(kind, onPress) {
  const made = notes.content.querySelector(`.${kind}`).cloneNode(true);
  Array.from(made.querySelectorAll("button")).at(-1).onclick = () => {
    made.remove();
    onPress();
  };
  return made;
}

function clearNotes(form) {
  for (const each of form.querySelectorAll(".form-note")) each.remove();
}

function revert(fields) {
  for (const field of fields.filter(differs)) {
    put(field, storedValue(field));
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

function unfold(element) {
  for (let up = element; up; up = up.parentElement) if (up.matches("details")) up.open = true;
}

export function reveal(element) {
  unfold(element);
  element.scrollIntoView({ block: "center" });
}

export function labelled(field, text) {
  const label = field?.labels[0]?.querySelector("span")?.firstChild?.textContent;
  return label ? `${label}: ${text}` : text;
}

export function markUnsaved(form) {
  if (!form.querySelector(".unsaved")) {
    const discard = () => {
      revert(fieldsOf(form));
      clearNotes(form);
    };
    form.prepend(note("unsaved", discard));
  }
  return form.querySelector(".unsaved");
}

function markConflict(form, name, values) {
  const fields = namesakes(form, name);
  const [{ options }] = fields;
  const label = (value) => Array.from(options ?? []).find((each) => each.value === value)?.text;
  const texts = values.filter(Boolean).map((value) => label(value) ?? value);
  const made = note("conflict", () => revert(fields));
  made.dataset.name = name;
  made.querySelector("small").prepend(labelled(fields[0], ""));
  made.querySelector("samp").textContent =
    fields.length === 1 && isTick(fields[0])
      ? notes.dataset[texts.length ? "on" : "off"]
      : texts.join(", ") || notes.dataset.empty;
  for (const old of form.querySelectorAll(".conflict")) if (old.dataset.name === name) old.remove();
  const last = fields.at(-1);
  (last.closest(".pair, .choices") ?? last.closest("label") ?? last).after(made);
  return made;
}

// Once the person has been shown the stored value, saving may replace it.
export function showConflict(form, name, values) {
  if (!namesakes(form, name).length) return;
  learn(form, name, values);
  reveal(markConflict(form, name, values));
}

// Adds to a post what each field was begun from. Returns what is being sent, for `saved`.
export function describe(form, body) {
  const fields = fieldsOf(form);
  for (const name of new Set(fields.map((field) => field.name))) {
    const values = newer.get(form)?.get(name) ?? namesakes(form, name).map(drawnValue);
    for (const value of values.length ? values : [""]) body.append(`_was.${name}`, value);
  }
  return new Map(fields.map((field) => [keyOf(field), valueOf(field)]));
}

// What was typed while the post was on its way stays a draft.
export function saved(form, sent, clears) {
  if (clears && isOwn(form)) {
    HTMLFormElement.prototype.reset.call(form);
    for (const field of form.querySelectorAll("[data-keep]")) stored(field.name, "");
  }
  for (const key of sent.keys()) forget(key);
  const now = present(form);
  const empties = clears || now !== form;
  for (const field of fieldsOf(now)) {
    if (empties && valueOf(field) === sent.get(keyOf(field))) put(field, drawnValue(field));
    if (empties) continue;
    const values = namesakes(now, field.name).map((each) => sent.get(keyOf(each)) ?? "");
    learn(now, field.name, values);
  }
  fieldsOf(now).forEach(keep);
  clearNotes(now);
}

export function restore(root, skipped = new Set()) {
  for (const field of root.querySelectorAll("[data-keep]")) {
    if (!skipped.has(field)) field.value ||= stored(field.name);
  }
  for (const field of fieldsOf(root).filter((each) => !skipped.has(each))) {
    const { form, name } = field;
    const key = keyOf(field);
    if ("keep" in field.dataset && field.value && !read(key)) {
      keep(field); // text that an earlier release kept under the field's name
      stored(name, "");
    }
    const draft = read(key);
    if (!draft) continue;
    const offered = !field.options || Array.from(field.options).some((o) => o.value === draft.value);
    if (!offered || same(draft.value, drawnValue(field))) {
      forget(key);
      continue;
    }
    put(field, draft.value);
    unfold(field);
    if (!leaving || isText(field)) markUnsaved(form);
    if (!same(draft.was, drawnValue(field))) {
      markConflict(form, name, namesakes(form, name).map(drawnValue));
    }
  }
}

// Shows the text of fields that have left the page with nothing in their place.
export function rescue(fields) {
  const gone = fields.filter((field) => !field.isConnected && isText(field) && field.form);
  for (const field of gone) {
    const key = keyOf(field);
    if (!read(key) || field.form.ariaBusy === "true" || field.closest(SECRET)) continue;
    offer(key, field.value);
  }
}

// The same after a reload.
export function rescueStored() {
  for (const key of storedNames().filter((name) => name.startsWith("draft "))) {
    const draft = read(key);
    if (draft?.value && draft.typedOn === location.search) offer(key, draft.value);
  }
}

function offer(key, value) {
  if (fieldsOf(document).some((each) => keyOf(each) === key)) return;
  const made = note("orphan", () => forget(key));
  const text = made.querySelector("samp");
  text.textContent = value;
  text.id = made.querySelector("[data-copy]").dataset.copy = encodeURIComponent(key);
  document.getElementById(text.id)?.parentElement.remove();
  document.querySelector("main").append(made);
  reveal(made);
}

document.addEventListener("input", ({ target: field }) => {
  const { form, name } = field;
  if (form && fieldsOf(form).includes(field)) {
    (field.type === "radio" ? namesakes(form, name) : [field]).forEach(keep);
    if (!isChanged(form)) clearNotes(form);
  } else if ("keep" in field.dataset) stored(name, field.value);
});

document.addEventListener("swapping", ({ target }) => {
  const fields = fieldsOf(target);
  const focused = fields.find((field) => field === document.activeElement);
  const { selectionStart, selectionEnd } = focused ?? {};
  const before = new Set(target.querySelectorAll(FIELDS));
  leaving = { fields, before, key: focused && keyOf(focused), selectionStart, selectionEnd };
});

document.addEventListener("swapped", ({ target }) => {
  const { fields, before, key, selectionStart, selectionEnd } = leaving;
  restore(target, before);
  leaving = null;
  const heir = key && fieldsOf(target).find((field) => keyOf(field) === key);
  if (heir && heir !== document.activeElement && drafts.has(key)) {
    heir.focus({ preventScroll: true });
    if (Number.isInteger(selectionStart)) heir.setSelectionRange(selectionStart, selectionEnd);
  }
  rescue(fields);
});
