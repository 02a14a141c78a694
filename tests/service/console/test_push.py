"""Web Push from the real daemon and console, to a push service on loopback."""

import re
import signal
from datetime import UTC, datetime, timedelta

import pytest

from nezuban.console import tokens
from tests.support.push_service import SILENCE, PushService, to_text
from tests.support.site import until


@pytest.fixture
def service():
    with PushService() as made:
        yield made


def start(site, service, **alerts):
    site.config["alerts"] = {"push_services": [service.url], "spacing": "0", **alerts}
    site.configure(agent="none")
    return site.open()


def raise_notice(site, key="no_such_key"):
    site.home.config.write_text(f"'{key}' = 1\n{site.home.config.read_text()}")
    site.call("status")


def states(site):
    return {alert["channel"]: alert["state"] for alert in site.json("alerts", "list")["alerts"]}


def channel(device):
    return f"push:{device.holder.id}"


def test_a_push_is_signed_encrypted_and_leads_to_its_page(site, service):
    site.config |= {"language": "ja", "alerts": {"push_services": [service.url]}}
    site.env["PYTHONPROFILEIMPORTTIME"] = "1"
    site.configure()
    device = site.open().device()
    phone = service.switch_on(device)
    site.talk("the private plan")
    site.talk("/lie", command=True)
    site.run("flush-now", status=3)

    [shown] = until(lambda: phone.shown, "the push")
    assert (shown["title"], shown["navigate"]) == ("nezuban: main", f"{site.url}/r/main/nights")
    assert shown["body"] == site.status()["notices"][0]["text"]
    assert phone.tries[0]["headers"]["Urgency"] == "high"
    imported = (site.root / "daemon.err").read_text()
    assert "| nezuban.daemon.main" in imported
    assert not re.findall(r"\| +(?:cryptography|http_ece|py_vapid|httpx)\b", imported)

    site.write_config()
    raise_notice(site, '寝ず番"\\' * 2000)
    until(lambda: len(site.logged("alert sent")) == 2, "the long push")
    assert re.fullmatch(r"直前の正しい設定.{500,}…", phone.bodies[1], re.DOTALL)
    assert len({each["headers"]["Authorization"] for each in phone.tries}) == 1

    site.write_config()
    site.stop_daemon(signal.SIGKILL)
    assert site.run("alerts", "test").stdout.startswith(f"{channel(device)}: sent")
    assert phone.bodies[2].startswith("テストです")
    said = f"{site.home.log.read_text()}{site.json('alerts', 'list')}"
    assert phone.endpoint.rpartition("/")[2] not in said
    files = [path for path in site.home.root.rglob("*") if path.is_file()]
    holding = [path for path in files if b"BEGIN PRIVATE KEY" in path.read_bytes()]
    assert {(path.stem, path.stat().st_mode & 0o777) for path in holding} == {("console", 0o600)}


def test_each_device_stands_or_falls_alone_and_none_gets_a_push_twice(site, service):
    start(site, service, timeout="90s")
    elsewhere = service.subscribe("")
    answers = {
        "silent": [SILENCE],
        "well": [],
        "gone": [410],
        "unknown": [404],
        "busy": [(429, {"Retry-After": "4"})],
        "moved": [(307, {"Location": elsewhere.endpoint})],
    }
    devices = {name: site.device() for name in answers}
    phones = {name: service.switch_on(device) for name, device in devices.items()}
    for name, phone in phones.items():
        phone.answers = answers[name]

    raise_notice(site)

    until(lambda: len(site.logged("alert sent")) == 3, "the deliveries beside the silent one")
    phones["silent"].hang_up.set()
    until(lambda: len(site.logged("alert sent")) == 4, "its second try")
    assert {name: (len(p.tries), len(p.shown)) for name, p in phones.items()} == {
        **dict.fromkeys(("silent", "busy", "moved"), (2, 1)),
        **dict.fromkeys(("gone", "unknown"), (1, 0)),
        "well": (1, 1),
    }
    first, second = phones["busy"].tries
    assert second["at"] - first["at"] >= 4
    assert first["payload"] == second["payload"]  # so its tag makes a double replace the first
    assert elsewhere.tries == []
    site.write_config()
    dead = {channel(devices[name]) for name in ("gone", "unknown")}
    assert {name for name, state in states(site).items() if state == "dropped"} == dead
    listed = site.json("console", "devices")["devices"]
    assert {f"push:{each['id']}" for each in listed if not each["push"]} == dead


def test_quiet_hours_hold_pushes_and_a_device_that_has_gone_meanwhile_gets_none(site, service):
    now = datetime.now(UTC)
    hours = f"{now - timedelta(hours=1):%H:%M}-{now + timedelta(hours=1):%H:%M}"
    start(site, service, quiet_hours=hours)
    devices = [site.device() for _ in range(3)]
    kept, revoked, switched_off = map(service.switch_on, devices)
    site.home.memory_of("main").mkdir(parents=True, exist_ok=True)
    (site.home.memory_of("main") / "prompts.toml").write_text("not toml")
    site.call("reload")
    assert list(states(site).values()) == ["waiting"] * 3

    tokens.revoke(site.home, devices[1].holder.id)  # and nothing tells the daemon
    devices[2].post("/push/off")
    site.config["alerts"]["quiet_hours"] = "off"
    site.write_config()
    site.call("status")

    until(lambda: site.logged("alert sent"), "the held push")
    assert [states(site)[channel(each)] for each in devices] == ["sent", "dropped", "dropped"]
    assert [len(each.tries) for each in (kept, revoked, switched_off)] == [1, 0, 0]


def test_only_a_sound_subscription_at_a_known_or_named_service_is_taken(site, service):
    device = start(site, service).device()
    phone = service.subscribe(device.get("/push").json()["key"])

    def refusal(**changed):
        answer = device.post("/push/on", data=phone.fields | changed)
        return answer.status_code, answer.json().get("error", "")

    with PushService() as unnamed:
        status, error = refusal(endpoint=unnamed.subscribe("").endpoint)
    assert (status, unnamed.url in error, "push_services" in error) == (400, True, True)
    for changed in (
        {"endpoint": ""},
        {"p256dh": to_text(b"\4" + b"\1" * 64)},
        {"p256dh": "寝ず番"},
        {"auth": "short"},
    ):
        assert refusal(**changed)[0] == 400, changed
    assert refusal(server_key="another")[0] == 409
    assert device.get("/push").json()["endpoint"] is None
    assert device.post("/push/test").status_code == 409

    paired_again = site.device()
    for each in (device, paired_again):
        assert each.post("/push/on", data=phone.fields).is_success
    assert site.call("test_alerts") == {channel(paired_again): None}
    assert len(phone.tries) == 1

    phone.answers = [SILENCE]
    site.config["alerts"]["timeout"] = "3s"
    site.write_config()
    assert "no answer in 3s" in site.call("test_alerts")[channel(paired_again)]
    site.config["alerts"]["push_services"] = []
    site.write_config()
    assert site.call("test_alerts") == {}
