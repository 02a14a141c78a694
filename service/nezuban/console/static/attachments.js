// The photos and files of the next message. Each is uploaded at once, and the form posts its name.

import { request, stored, toast } from "./page.js";

const tray = document.getElementById("tray");
const pick = document.getElementById("pick");
const form = pick.form;
let sendWhenUploaded = false;

const isUploading = () => Boolean(tray.querySelector("[aria-busy=true]"));

function addItem(name) {
  const item = document.getElementById("tray-item").content.firstElementChild.cloneNode(true);
  item.querySelector("span").textContent = name;
  item.querySelector("button").onclick = () => {
    sendWhenUploaded = false;
    item.upload?.abort();
    item.remove();
    changed();
  };
  form.elements.text.required = false;
  return tray.appendChild(item);
}

function showStored(item, file) {
  const [field, image, label] = item.children;
  Object.assign(field, { value: file.stored, disabled: false });
  if (file.image) {
    const src = `${tray.dataset.url}/${encodeURIComponent(file.stored)}`;
    Object.assign(image, { src, alt: file.name, hidden: false });
  }
  label.hidden = file.image;
  item.file = file;
  item.ariaBusy = "false";
}

function changed() {
  const files = Array.from(tray.children, (item) => item.file).filter(Boolean);
  stored("attached", files.length ? JSON.stringify(files) : "");
  form.elements.text.required = !tray.children.length;
  form.dispatchEvent(new Event("edited"));
}

function ask(query, options) {
  return request(`${tray.dataset.url}?${new URLSearchParams(query)}`, options, tray.dataset.failed);
}

async function upload(file) {
  const { name, size } = file;
  const item = addItem(name);
  const { signal } = (item.upload = new AbortController());
  item.ariaBusy = "true";
  try {
    await ask({ name, size, count: tray.children.length }, { signal });
    showStored(item, await ask({ name }, { method: "POST", body: file, signal }));
  } catch (error) {
    if (signal.aborted) return;
    sendWhenUploaded = false;
    item.remove();
    toast(error.message, true, error.detail);
  }
  changed();
  if (sendWhenUploaded && !isUploading()) {
    sendWhenUploaded = false;
    form.requestSubmit();
  }
}

pick.addEventListener("change", () => {
  Array.from(pick.files).forEach(upload);
  pick.value = "";
});

// Any text that was copied with them goes into the box as usual.
document.addEventListener("paste", ({ clipboardData }) => {
  Array.from(clipboardData.files).forEach(upload);
});

// A message never goes without a file that is still on its way.
form.addEventListener("submit", (event) => {
  if (!isUploading()) return;
  event.preventDefault();
  event.stopPropagation();
  sendWhenUploaded = true;
});

form.addEventListener("taken", ({ detail: sent }) => {
  for (const item of Array.from(tray.children)) {
    if (sent.getAll("attached").includes(item.file?.stored)) item.remove();
  }
  changed();
});

for (const file of JSON.parse(stored("attached") || "[]")) showStored(addItem(file.name), file);
