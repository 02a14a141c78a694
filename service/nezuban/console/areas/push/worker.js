// The service worker. It shows pushes and opens their pages. It caches nothing and sees no request.

addEventListener("install", () => skipWaiting());
addEventListener("activate", (event) => event.waitUntil(clients.claim()));

function read(data) {
  try {
    return data.json().notification ?? {};
  } catch {
    return {};
  }
}

// Every push shows something, or Safari takes the permission away.
addEventListener("push", (event) => {
  const { title, body, navigate, tag, silent } = read(event.data);
  const options = { body, tag, silent, data: navigate, icon: "/static/0/icon.png" };
  event.waitUntil(registration.showNotification(title || "nezuban", options));
});

async function open(address) {
  const { pathname, search } = new URL(address ?? "/", location.origin);
  const page = location.origin + pathname + search;
  const windows = await clients.matchAll({ type: "window" });
  const there = windows.find((each) => each.url === page);
  const window = there ?? windows[0];
  if (window) {
    await window.focus().catch(() => {}); // iOS refuses while the app is still starting
    try {
      return there ?? (await window.navigate(page));
    } catch {}
  }
  return clients.openWindow(page);
}

addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(open(event.notification.data));
});

// A browser may replace a subscription by itself.
async function renew(given) {
  const { key } = await (await fetch("/push")).json();
  const options = { userVisibleOnly: true, applicationServerKey: key };
  const { endpoint, keys } = (given ?? (await registration.pushManager.subscribe(options))).toJSON();
  const body = new URLSearchParams({ endpoint, ...keys, server_key: key });
  await fetch("/push/on", { method: "POST", body });
}

addEventListener("pushsubscriptionchange", (event) => event.waitUntil(renew(event.newSubscription)));
