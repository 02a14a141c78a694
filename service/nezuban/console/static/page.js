// What the other scripts share: toasts, requests, stored text, and putting new HTML into the page.

const SETTLE = 400;
const drawnAs = new WeakMap();
const postponed = new Map();
let toastTimer, composing;

export function toast(text, bad = false, detail = "") {
  const box = document.getElementById("toast");
  box.textContent = text;
  if (detail) box.appendChild(document.createElement("small")).textContent = detail;
  box.className = bad ? "shown bad" : "shown";
  box.onclick = () => box.classList.remove("shown");
  clearTimeout(toastTimer);
  toastTimer = setTimeout(box.onclick, bad ? 12000 : 2500);
}

// The console's answer. A refusal is thrown with its fields, and no answer at all with `silence`.
export async function request(url, options, silence) {
  let response, answer;
  try {
    response = await fetch(url, options);
    answer = await response.json();
  } catch {
    throw new Error(silence);
  }
  if (!response.ok) throw Object.assign(new Error(answer.error), answer);
  return answer;
}

// Storage may be full or turned off, which must never stop a form.
export function stored(name, value) {
  const key = `${location.pathname} ${name}`;
  try {
    if (value === undefined) return localStorage.getItem(key) ?? "";
    if (value) localStorage.setItem(key, value);
    else localStorage.removeItem(key);
  } catch {}
  return value ?? "";
}

export function storedNames() {
  const prefix = `${location.pathname} `;
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix));
    return keys.map((key) => key.slice(prefix.length));
  } catch {
    return [];
  }
}

// A child that was drawn the same stays, with its open details, selection and typed text.
// The events `swapping` and `swapped` let drafts.js carry typed text into one that was not.
export function swap(id, html) {
  const target = document.getElementById(id);
  if (!target) return;
  if (composing && target.contains(composing)) return void postponed.set(id, html);
  target.dispatchEvent(new Event("swapping", { bubbles: true }));
  const template = document.createElement("template");
  template.innerHTML = html;
  const old = Array.from(target.children);
  const children = Array.from(template.content.children, (child) => {
    const source = child.outerHTML;
    const place = old.findIndex((each) => (drawnAs.get(each) ?? each.outerHTML) === source);
    if (place >= 0) return old.splice(place, 1)[0];
    drawnAs.set(child, source);
    return child;
  });
  old.forEach((child) => child.remove());
  children.forEach((child, place) => {
    if (target.children[place] !== child) target.insertBefore(child, target.children[place]);
  });
  if (old.length) settle(target);
  target.dispatchEvent(new Event("swapped", { bubbles: true }));
}

// Japanese input loses a word that is being converted if its field is replaced.
function resume() {
  composing = null;
  for (const [id, html] of postponed) swap(id, html);
  postponed.clear();
}
document.addEventListener("compositionstart", ({ target }) => (composing = target));
document.addEventListener("compositionend", resume);
document.addEventListener("focusout", () => composing && resume());

// A finger that was already on its way must not press what has just come under it.
function settle(target) {
  for (const group of target.querySelectorAll("[data-settle]")) {
    group.disabled = true;
    clearTimeout(group.timer);
    group.timer = setTimeout(() => (group.disabled = false), SETTLE);
  }
}

for (const child of document.querySelectorAll("[id] > *")) drawnAs.set(child, child.outerHTML);
