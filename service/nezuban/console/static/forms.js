// Posts forms without leaving the page. Every form with method="post" gets the following.
//
// - What is typed or ticked outlasts a reload and a redraw, until it is saved (drafts.js). A form is
//   known by its action and its hidden fields, apart from `seen` and `revision`. It counts as saved
//   when the answer has `go`, or when it was posted to its own action and the answer is more than
//   HTML. So a button that only tests or previews has a formaction, or answers with HTML alone.
// - A form with nothing typed, such as Approve, waits until the other forms of its .entry are saved.
// - Each field is posted with the value that it was drawn with, for fields.py to find conflicts.
// - A post that got no answer is repeated under the same key, and sending.py carries it out once.
//   A form that creates something answers with `say` or `go`, or has data-clear.
// - A refusal that names a field marks it, and begins with its label (refusals.py).
//
// data-confirm  asks first            data-clear       empties the form once it is taken
// data-secret   is never stored       data-suggest     posts the form there while a field is typed in
// data-copy     copies that id's text data-load        fills a <details> from there when it opens
// data-result   is emptied when its form changes
// data-saved-only  a button that acts on the saved values, and so waits until its form is saved
// data-own      a form, like .composer, whose own script sees to drafts and repeats. Its data-keep
//               fields are kept in `stored(name)`, and it gets the event `taken` like any form

import * as drafts from "./drafts.js";
import { request, stored, swap, toast } from "./page.js";

const PATIENCE = 90000;
const words = document.getElementById("form-notes").dataset;
const busy = new Set();
let lastPress = {};

function post(url, body, headers = {}) {
  const options = { method: "POST", body, headers, signal: AbortSignal.timeout(PATIENCE) };
  return request(url, options, document.body.dataset.failed);
}

function show({ say, go, html }, { reveal }) {
  if (go) {
    if (drafts.holdsSecret() && !confirm(words.leave)) return say && toast(say);
    try {
      sessionStorage.setItem("toast", say);
    } catch {}
    return go === "." ? location.reload() : location.assign(go);
  }
  if (say) toast(say);
  for (const [id, inner] of Object.entries(html)) swap(id, inner);
  const first = document.getElementById(Object.keys(html)[0]);
  if (reveal && !say) first?.scrollIntoView({ behavior: "smooth", block: "start" });
}

function showRefusal(form, { message, detail, field: name, conflicts = {} }) {
  for (const [each, values] of Object.entries(conflicts)) drafts.showConflict(form, each, values);
  const field = drafts.fieldsOf(form).find((each) => each.name === name);
  if (field) {
    field.setAttribute("aria-invalid", "true");
    drafts.reveal(field);
  }
  toast(drafts.labelled(field, message), true, detail);
}

// Typed text outlasts a reload, and so does its key. A bare button's key lasts until the next post.
function keyFor(form, url, body) {
  const fresh = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const press = `${url} ${body}`;
  const again = lastPress.press === press && lastPress.key;
  const slot = `key ${url} ${drafts.nameOf(form)}`;
  const typed = drafts.hasTyped(form);
  const key = typed ? stored(slot, stored(slot) || again || fresh) : again || fresh;
  lastPress = { press, key };
  const spend = () => {
    lastPress = {};
    stored(slot, "");
  };
  return { headers: { "Form-Key": key }, spend };
}

// The form whose unsaved changes this press would pass over.
function passedOver(form, button, asks) {
  if (button?.hasAttribute("data-saved-only")) return drafts.isChanged(form) && form;
  if (asks || drafts.hasTyped(form)) return null;
  const others = Array.from(form.closest(".entry")?.querySelectorAll("form") ?? []);
  return others.find((other) => other !== form && drafts.isChanged(other));
}

async function send(form, button) {
  const body = new URLSearchParams(new FormData(form));
  if (button?.name) body.set(button.name, button.value);
  const action = form.getAttribute("action");
  const url = button?.getAttribute("formaction") ?? action;
  const clears = "clear" in form.dataset;
  const once = drafts.isOwn(form) ? null : keyFor(form, url, body);
  const sent = drafts.describe(form, body);
  if (clears) body.set("_clears", "1");
  try {
    const answer = await post(url, body, once?.headers);
    const isPreview = !answer.say && Object.keys(answer.html).length > 0;
    once?.spend();
    document.getElementById("toast").classList.remove("shown");
    if (clears || answer.go || (url === action && !isPreview)) drafts.saved(form, sent, clears);
    form.dispatchEvent(new CustomEvent("taken", { detail: body }));
    show(answer, { reveal: true });
  } catch (error) {
    if (error.spent) once.spend();
    showRefusal(drafts.present(form), error);
  }
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  const name = drafts.nameOf(form);
  const question = button?.dataset.confirm ?? form.dataset.confirm;
  if (form.ariaBusy === "true" || (drafts.hasTyped(form) && busy.has(name))) return;
  const unsaved = passedOver(form, button, question);
  if (unsaved) {
    drafts.reveal(drafts.markUnsaved(unsaved));
    return toast(words.save_first, true);
  }
  if (question && !confirm(question)) return;
  form.ariaBusy = "true";
  busy.add(name); // a redraw may put a new form in this one's place meanwhile
  form.closest(".menu")?.removeAttribute("open");
  try {
    await send(form, button);
  } finally {
    form.ariaBusy = "false";
    busy.delete(name);
    if (!form.isConnected) drafts.rescue(drafts.fieldsOf(form));
  }
});

function suggest(field) {
  clearTimeout(field.timer);
  field.timer = setTimeout(async () => {
    const read = () => new URLSearchParams(new FormData(field.form));
    const asked = read();
    const answer = await post(field.dataset.suggest, asked).catch(() => null);
    if (String(read()) !== String(asked)) suggest(field);
    else if (answer) show(answer, { reveal: false });
  }, 350);
}

document.addEventListener("input", ({ target: field }) => {
  field.removeAttribute("aria-invalid");
  if (field.dataset.suggest) suggest(field);
  field.form?.querySelector("[data-result]")?.replaceChildren();
});

document.addEventListener("click", async ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  const button = target.closest("[data-copy]");
  if (!button) return;
  const source = document.getElementById(button.dataset.copy);
  try {
    await navigator.clipboard.writeText(source.textContent);
  } catch {
    getSelection().selectAllChildren(source); // plain HTTP has no clipboard
    if (!document.execCommand("copy")) return;
  }
  toast(button.dataset.copied);
});

document.addEventListener(
  "toggle",
  async ({ target: details }) => {
    const box = details.lastElementChild;
    if (!details.open || !details.dataset.load || box.children.length) return;
    const response = await fetch(details.dataset.load).catch(() => null);
    if (response?.ok) {
      box.innerHTML = await response.text();
      return drafts.restore(box);
    }
    const answer = await response?.json().catch(() => null);
    toast(answer?.error ?? document.body.dataset.failed, true, answer?.detail);
  },
  true,
);

drafts.restore(document);
drafts.rescueStored();
for (const field of document.querySelectorAll("[data-suggest]")) if (field.value) suggest(field);
try {
  const said = sessionStorage.getItem("toast");
  sessionStorage.removeItem("toast");
  if (said) toast(said);
} catch {}
