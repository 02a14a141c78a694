// The switch for this device's notifications. It is on only if browser and console agree.

import { request, toast } from "./page.js";

const card = document.getElementById("push");
let manager, key;

function show(state) {
  card.dataset.state = state;
  for (const part of card.querySelectorAll("[data-when]")) {
    part.hidden = !part.dataset.when.split(" ").includes(state);
  }
}

function ask(path, fields) {
  const options = fields && { method: "POST", body: new URLSearchParams(fields) };
  return request(path, options, document.body.dataset.offline);
}

function obstacle() {
  if (!isSecureContext) return "insecure";
  if (!window.PushManager || !window.Notification || !navigator.serviceWorker) {
    // An iPad calls itself a Mac.
    const ios = /iPhone|iPad|Mac/.test(navigator.userAgent) && navigator.maxTouchPoints > 0;
    return ios && !navigator.standalone ? "install" : "unsupported";
  }
  return Notification.permission === "denied" ? "denied" : "";
}

async function look() {
  if (obstacle()) return show(obstacle());
  try {
    const known = await ask("/push");
    await navigator.serviceWorker.register("/worker.js");
    manager = (await navigator.serviceWorker.ready).pushManager;
    key = known.key;
    const own = await manager.getSubscription();
    const on = own && own.endpoint === known.endpoint;
    if (!on) await own?.unsubscribe(); // or the next tap would get the dead one again
    show(on ? "on" : "off");
  } catch {
    show("broken");
  }
}

const actions = {
  // Safari asks for permission only if nothing is awaited between the tap and `subscribe`.
  async on() {
    let subscription;
    try {
      subscription = await manager.subscribe({ userVisibleOnly: true, applicationServerKey: key });
    } catch (error) {
      if (error.name === "NotAllowedError") return {};
      throw new Error(card.dataset.noService);
    }
    const { endpoint, keys } = subscription.toJSON();
    return ask("/push/on", { endpoint, ...keys, server_key: key });
  },
  off: () => ask("/push/off", {}),
  test: () => ask("/push/test", {}),
};

async function alone(work) {
  if (card.ariaBusy === "true") return;
  card.ariaBusy = "true";
  try {
    const { say } = await work();
    if (say) toast(say);
  } catch (error) {
    toast(error.message, true, error.detail);
  }
  await look();
  card.ariaBusy = "false";
}

card.addEventListener("click", ({ target }) => {
  if (target.dataset.do) alone(actions[target.dataset.do]);
});
// The person may be back from the device's settings.
document.addEventListener("visibilitychange", () => document.hidden || alone(() => ({})));
alone(() => ({}));
