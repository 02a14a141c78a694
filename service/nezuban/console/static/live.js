// Keeps a page current while it is in view. iOS ends a stream without a word, so silence counts as
// a drop, and the page polls until a new stream speaks.

import { swap } from "./page.js";

const SILENCE = 10000;
const RETRY = 1500;
const WATCHING = 4000;
const url = document.body.dataset.live;
let stream, timer;
let heard = 0;

function trouble(text) {
  const line = document.getElementById("trouble");
  line.textContent = text;
  line.hidden = !text;
}

function draw(parts) {
  trouble("");
  document.dispatchEvent(new Event("drawing"));
  for (const [id, html] of Object.entries(parts)) swap(id, html);
  document.dispatchEvent(new Event("drawn"));
}

function close() {
  clearTimeout(timer);
  stream?.close();
}

function recoverIn(delay) {
  clearTimeout(timer);
  timer = setTimeout(() => {
    open();
    poll();
  }, delay);
}

function open() {
  close();
  if (document.hidden) return;
  stream = new EventSource(url);
  stream.onmessage = ({ data }) => {
    heard += 1;
    recoverIn(SILENCE);
    draw(JSON.parse(data));
  };
  stream.onerror = () => {
    stream.close();
    recoverIn(RETRY);
  };
  recoverIn(2 * RETRY); // a stream speaks at once, unless a proxy holds it back
}

async function poll() {
  const before = heard;
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(SILENCE) });
    if (response.status === 401) return location.reload();
    const answer = await response.json();
    if (!response.ok) trouble(answer.error);
    else if (heard === before) draw(answer);
  } catch {
    if (heard === before) trouble(document.body.dataset.offline);
  }
}

// A turn whose end was seen here needs no alert. The daemon waits six seconds for this word.
function sayWatching() {
  const talk = /^\/r\/[^/]+(?=\/live$)/.exec(url);
  if (talk) fetch(`${talk[0]}/watching`, { method: "POST", keepalive: true }).catch(() => {});
}

if (url) {
  setInterval(() => document.hidden || sayWatching(), WATCHING);
  document.addEventListener("visibilitychange", sayWatching);
  if (!document.hidden) sayWatching();
  document.addEventListener("visibilitychange", open);
  addEventListener("pageshow", ({ persisted }) => persisted && open());
  addEventListener("online", open);
  addEventListener("pagehide", close);
  open();
}
