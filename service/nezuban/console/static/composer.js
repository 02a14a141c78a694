// The box that sends, and a conversation that stays scrolled to its end.

import { stored } from "./page.js";

const form = document.querySelector(".composer");
const { text, key, command } = form.elements;
const root = document.documentElement;
const toEnd = () => scrollTo(0, root.scrollHeight);
const isNearEnd = () => root.scrollHeight - scrollY - innerHeight < 120;
const isBlocked = () => Boolean(document.querySelector("#state .is-blocked"));
const cardId = () => document.querySelector(".dialog [name=card]")?.value;
let following, wasBlocked, lastCard;

// A card that is taller than the page is read from its top, before its buttons come into view.
function toNewest() {
  toEnd();
  const card = document.querySelector(".dialog");
  const header = document.querySelector(".top").offsetHeight;
  if (card?.offsetParent && card.getBoundingClientRect().top < header) card.scrollIntoView();
}

// One key for one text, across reloads too, so that sending it again is harmless.
function renewKey() {
  key.value = stored("key", crypto.getRandomValues(new Uint32Array(4)).join("-"));
}

function fit() {
  text.style.height = "auto";
  text.style.height = `${text.scrollHeight + 2}px`;
  if (command) command.disabled = command.parentElement.hidden = !/^[/!]/.test(text.value);
}

text.addEventListener("input", () => {
  renewKey();
  fit();
});

// Its attachments have changed, and with them its height.
form.addEventListener("edited", () => {
  renewKey();
  if (isNearEnd()) toEnd();
});

// On a phone Enter is a newline. In Japanese input it confirms a conversion.
text.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || event.keyCode === 229 || event.shiftKey) return;
  if (event.metaKey || event.ctrlKey || matchMedia("(pointer: fine)").matches) {
    event.preventDefault();
    form.requestSubmit();
  }
});

form.addEventListener("taken", ({ detail: sent }) => {
  const taken = sent.get("text").replaceAll("\r\n", "\n");
  if (text.value.startsWith(taken)) text.value = stored("text", text.value.slice(taken.length));
  if (command) command.checked = false;
  renewKey();
  fit();
  toEnd();
  // A page of earlier turns is not kept live, and would never show it.
  if (new URLSearchParams(location.search).has("before")) location.assign(location.pathname);
});

document.addEventListener("drawing", () => {
  following = isNearEnd();
  wasBlocked = isBlocked();
  lastCard = cardId();
});
document.addEventListener("drawn", () => {
  const isRead = document.querySelector(".answerable")?.offsetParent;
  if (isRead ? cardId() !== lastCard : following || (isBlocked() && !wasBlocked)) toNewest();
});
// The box keeps its focus, and so the keyboard stays up.
form.querySelector(":scope > button").addEventListener("mousedown", (event) => event.preventDefault());
document.getElementById("show-screen")?.addEventListener("change", toEnd);

key.value = stored("key");
if (!key.value) renewKey();
fit();
toNewest();
