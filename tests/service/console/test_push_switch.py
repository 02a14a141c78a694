"""The switch and the service worker in Chromium. Only the browser's subscribing is a stand-in."""

import json
import time

import pytest
from playwright.sync_api import expect

from nezuban.alerts.watching import was_watched
from nezuban.console import tokens
from tests.service.console.browsing import ConsoleSite
from tests.support.push_service import PushService
from tests.support.site import until

# A real `subscribe` would call the browser maker's service.
SUBSCRIBING = """
const wrapped = (plain) => plain && {
  endpoint: plain.endpoint,
  toJSON: () => plain,
  unsubscribe: async () => localStorage.removeItem("subscription"),
};
PushManager.prototype.getSubscription = async () =>
  wrapped(JSON.parse(localStorage.getItem("subscription")));
PushManager.prototype.subscribe = async function ({ userVisibleOnly, applicationServerKey }) {
  if (!userVisibleOnly || !navigator.userActivation.isActive) throw new Error("needs a tap");
  localStorage.subscription ??= JSON.stringify(await subscribeAtLoopback(applicationServerKey));
  return this.getSubscription();
};
"""
COUNTING = """
window.said = 0;
const plainFetch = fetch;
window.fetch = (url, options) => ((said += url.endsWith("/watching")), plainFetch(url, options));
"""
# Chromium forgets a notification that is still on its way when the list is asked for.
COUNTING_SHOWN = """() => {
  const show = registration.showNotification.bind(registration);
  self.shown = 0;
  registration.showNotification = (...given) => show(...given).then(() => (self.shown += 1));
}"""
SHOWN = """async () => (await registration.getNotifications())
  .map(({ title, body, data }) => ({ title, body, data }))"""
TAP = """async (body) => {
  const notification = (await registration.getNotifications()).find((n) => n.body === body);
  dispatchEvent(new NotificationEvent("notificationclick", { notification }));
}"""


@pytest.fixture(scope="module")
def service():
    with PushService() as made:
        yield made


@pytest.fixture(scope="module")
def console(tmp_path_factory, service):
    made = ConsoleSite(tmp_path_factory.mktemp("console"))
    made.config["alerts"] = {"push_services": [service.url]}
    made.configure(agent="none")
    try:
        yield made.open()
    finally:
        made.close()


@pytest.fixture
def subscribers(phone, service):
    made = []

    def subscribe(key):
        made.append(service.subscribe(key))
        return {"endpoint": made[-1].endpoint, "keys": made[-1].keys}

    phone.context.grant_permissions(["notifications"])
    phone.context.expose_function("subscribeAtLoopback", subscribe)
    phone.context.add_init_script(SUBSCRIBING)
    return made


def tap(phone, label, says):
    expect(phone.locator("#push")).to_have_attribute("aria-busy", "false")
    phone.get_by_role("button", name=label).tap()
    expect(phone.locator("#toast")).to_contain_text(says)


def expect_state(phone, state):
    expect(phone.locator("#push")).to_have_attribute("data-state", state)


def deliverer(phone, console):
    """Hands the worker a push, as the browser does once it has decrypted one."""
    session, found = phone.context.new_cdp_session(phone), []
    session.on(
        "ServiceWorker.workerRegistrationUpdated", lambda e: found.extend(e["registrations"])
    )
    session.send("ServiceWorker.enable")
    until(lambda: phone.evaluate("1") and found, "the worker's registration")
    assert found[0]["scopeURL"] == f"{console.url}/"
    target = {"origin": console.url, "registrationId": found[0]["registrationId"]}
    [worker] = phone.context.service_workers
    worker.evaluate(COUNTING_SHOWN)

    def deliver(data):
        before = worker.evaluate("shown")
        session.send("ServiceWorker.deliverPushMessage", target | {"data": data})
        until(lambda: worker.evaluate("shown") > before, "the notification")

    return deliver


def test_one_tap_switches_on_and_a_push_shows_and_opens_its_page(phone, console, subscribers):
    phone.goto("/devices")
    tap(phone, "Switch on", "Notifications are on.")
    phone.reload()
    tap(phone, "Send a test", "Sent.")
    [subscriber], deliver = subscribers, deliverer(phone, console)
    assert subscriber.bodies == ["This is a test. Alerts from nezuban reach you here."]

    console.folder().root.joinpath("prompts.toml").write_text("not toml")
    console.call("reload")
    until(lambda: len(subscriber.shown) == 2, "the alert")
    [worker], alert = phone.context.service_workers, subscriber.tries[1]["payload"].decode()
    for data in (alert, alert, "not JSON"):
        deliver(data)

    shown = until(lambda: len(n := worker.evaluate(SHOWN)) == 2 and n, "two notifications")
    assert {each["title"] for each in shown} == {"nezuban: main", "nezuban"}
    worker.evaluate(TAP, subscriber.bodies[1])
    expect(phone).to_have_url(f"{console.url}/r/main/prompts")
    deliver(json.dumps({"notification": {"body": "x", "navigate": "https://a.example/settings"}}))
    until(lambda: "x" in [each["body"] for each in worker.evaluate(SHOWN)], "the notification")
    worker.evaluate(TAP, "x")
    expect(phone).to_have_url(f"{console.url}/settings")

    console.folder().root.joinpath("prompts.toml").unlink()
    console.call("reload")
    phone.goto("/devices")
    tap(phone, "Switch off", "Notifications are off.")
    expect_state(phone, "off")
    assert phone.evaluate("localStorage.subscription") is None
    assert console.call("test_alerts") == {}


def test_a_subscription_that_has_died_or_was_replaced_is_followed(phone, service, subscribers):
    phone.goto("/devices")
    tap(phone, "Switch on", "Notifications are on.")
    subscribers[0].answers = [429, 410]
    tap(phone, "Send a test", "The push service is busy.")
    tap(phone, "Send a test", "subscription has ended")
    tap(phone, "Switch on", "Notifications are on.")
    tap(phone, "Send a test", "Sent.")
    assert [len(each.shown) for each in subscribers] == [0, 1]

    new = service.subscribe(subscribers[0].server_key)
    phone.context.service_workers[0].evaluate(
        """(plain) => dispatchEvent(Object.assign(
          new ExtendableEvent("pushsubscriptionchange"),
          { newSubscription: { toJSON: () => plain } },
        ))""",
        {"endpoint": new.endpoint, "keys": new.keys},
    )
    until(lambda: phone.request.get("/push").json()["endpoint"] == new.endpoint, "the renewal")
    phone.evaluate("fetch('/push/off', { method: 'POST' })")


@pytest.mark.parametrize(
    ("browser_is", "words"),
    [
        ("Object.defineProperty(window, 'isSecureContext', { value: false })", "need HTTPS"),
        ("delete window.PushManager", "Add to Home Screen"),
        ("delete window.PushManager; navigator.standalone = true", "iOS 16.4"),
        ("Object.defineProperty(Notification, 'permission', { value: 'denied' })", "blocked"),
    ],
)
def test_what_stands_in_the_way_is_said_in_place_of_the_switch(phone, browser_is, words):
    phone.add_init_script(browser_is)
    phone.goto("/devices")

    expect(phone.locator("#push .note:visible")).to_contain_text(words)
    expect(phone.locator("#push button:visible")).to_have_count(0)


def test_devices_get_names_of_their_own_and_can_be_renamed(unpaired, console):
    page, before = unpaired, len(tokens.list_holders(console.home))
    for as_app in (False, False, True):
        page.context.clear_cookies()
        page.add_init_script(f"navigator.standalone = {json.dumps(as_app)}")
        page.goto(f"/pair#{console.code()}")
        expect(page.locator(".tabs")).to_be_visible()

    def names():
        return [holder.name for holder in tokens.list_holders(console.home)[before:]]

    assert names() == ["iPhone", "iPhone 2", "iPhone app"]
    page.goto("/devices")
    row = page.locator("#holders details", has_text="iPhone 2")
    row.locator("summary").tap()
    for name, says in (("iPhone", "Another device"), (" ", "1 to 60"), ("<b>仕事用</b>", "Saved")):
        row.get_by_label("Name").fill(name)
        row.get_by_label("Name").press("Enter")
        expect(page.locator("body")).to_contain_text(says)
    expect(page.locator("#holders")).to_contain_text("<b>仕事用</b>")
    assert names() == ["iPhone", "<b>仕事用</b>", "iPhone app"]


def test_talk_says_that_it_is_watched_only_while_it_is_in_view(browser, site):
    site.configure()
    site.open()
    with browser.new_context(base_url=site.url) as context:
        context.add_cookies([site.device().cookie])
        page, began = context.new_page(), time.time()
        page.clock.install()
        page.add_init_script(COUNTING)
        page.goto("/")
        page.clock.run_for(9000)
        assert page.evaluate("said") == 0

        page.goto("/r/main")
        until(lambda: was_watched(site.home, "main", began, time.time()), "the page's word")
        page.clock.run_for(9000)
        assert page.evaluate("said") >= 3
        said = page.evaluate("Object.defineProperty(document, 'hidden', { value: true }), said")
        page.clock.run_for(9000)
        assert page.evaluate("said") == said
