"""Alerts from the real daemon, about the stand-in agent."""

import re
import signal
import sys
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import psutil
import pytest

from tests.support.site import until


def start(site, table, **settings):
    site.config["alerts"] = table
    site.configure(**settings)
    site.start()


def fail_a_flush(site, how="/lie"):
    site.talk("the private plan")
    site.talk(how, command=True)
    assert site.json("flush-now", status=3)["outcome"] == "unconfirmed"


def states(site):
    return [(a["channel"], a["state"]) for a in reversed(site.json("alerts", "list")["alerts"])]


def troubles(site):
    return {notice["kind"]: notice["text"] for notice in site.call("status")["notices"]}


def test_an_unconfirmed_flush_reaches_every_channel_once(site, ntfy, webhook, recorder):
    site.env["NEZUBAN_NTFY_TOKEN"] = ntfy.token
    site.env["PYTHONPROFILEIMPORTTIME"] = "1"
    apprise = f"json://{webhook.address}/hook-secret"
    start(site, {"ntfy": ntfy.url, "apprise": [apprise], "command": recorder.command})
    fail_a_flush(site)
    until(lambda: len(site.logged("alert sent")) == 3, "three deliveries")

    [message], [post], [heard] = ntfy.messages(), webhook.posts, recorder.heard()
    assert message["message"].startswith("main did not confirm its save (no_note)")
    assert (message["title"], message["priority"]) == ("nezuban: main", 4)
    assert post["message"] == heard["NEZUBAN_ALERT_TEXT"] == message["message"]
    assert heard["stdin"] == f"{message['message']}\n"
    assert "private plan" not in message["message"]
    agent = psutil.Process(site.status()["pid"])
    seen = f"{site.home.log.read_text()}{site.json('alerts', 'list')}{agent.environ()}{heard}"
    assert not [word for word in (ntfy.token, ntfy.topic, "hook-secret") if word in seen]
    imported = (site.root / "daemon.err").read_text()
    assert "| nezuban.daemon.main" in imported
    assert not re.findall(r"\| +(?:httpx|apprise)\b", imported)

    site.stop_daemon(signal.SIGKILL)
    site.start()
    assert states(site) == [("ntfy", "sent"), ("apprise:json", "sent"), ("command", "sent")]
    del site.env["NEZUBAN_NTFY_TOKEN"]  # only the daemon has it now
    assert site.json("alerts", "test")["by_daemon"]
    assert len(ntfy.messages()) == 2


def test_the_morning_line_and_each_new_link_arrive_when_asked_for(site, ntfy):
    site.env["NEZUBAN_NTFY_TOKEN"] = ntfy.token
    start(
        site,
        {"ntfy": ntfy.url, "saved": True, "link": True, "detail": True, "spacing": "0"},
        env={"CLAUDE_CODE_BRIDGE_SESSION_ID": "session_01"},
        remote_control=True,
    )
    until(ntfy.messages, "the first link")
    site.talk("an idea")
    site.schedule_soon(quiet="0", env={"CLAUDE_CODE_BRIDGE_SESSION_ID": "session_02"})
    until(lambda: len(ntfy.messages()) == 3, "the morning line and the second link")
    assert {(m["message"], m.get("click"), m["priority"]) for m in ntfy.messages()} == {
        ("main rolled over: saved.\n\nToday's talk", None, 2),
        *(
            (f"main is at {link}", link, 2)
            for link in (f"https://claude.ai/code/session_0{n}" for n in (1, 2))
        ),
    }
    site.stop_daemon()
    site.start()
    assert site.status()["link"].endswith("session_02")
    assert len(states(site)) == 3


def test_a_long_japanese_alert_fits_ntfy_and_stays_text(site, ntfy, recorder):
    site.env["NEZUBAN_NTFY_TOKEN"] = ntfy.token
    site.config |= {"language": "ja", "alerts": {"ntfy": ntfy.url, "command": recorder.command}}
    site.write_config()
    site.start()
    site.config[f"$(touch {site.root}/ran)\r\nX-Tags: a\0" + '寝ず番"' * 2000] = 1
    site.write_config()
    assert "config" in troubles(site)
    until(lambda: len(site.logged("alert sent")) == 2, "both deliveries")
    [message], [heard] = ntfy.messages(), recorder.heard()
    assert message["message"] == heard["NEZUBAN_ALERT_TEXT"]
    assert message["message"].startswith("直前の正しい設定")
    assert message["message"].endswith("…")
    assert 3000 < len(message["message"].encode()) <= 4096
    assert "$(touch" in heard["stdin"]
    assert not (site.root / "ran").exists()
    assert not {"attachment", "tags"} & message.keys()


def test_a_hung_channel_holds_up_nothing_and_a_killed_daemon_doubles_nothing(
    site, recorder, webhook
):
    recorder.held.touch()
    apprise = f"json://{webhook.address}"
    start(site, {"command": recorder.command, "apprise": apprise, "timeout": "90s"})
    fail_a_flush(site, "/fail")
    until(lambda: recorder.pid.exists() and site.logged("alert sent"), "both tries")
    site.stop_daemon(signal.SIGKILL)
    site.start(wait_for="error")
    site.talk("/mend", command=True, then=None)
    assert site.json("flush-now")["restarted"]
    assert states(site) == [("apprise:json", "sent"), ("command", "sending")]

    recorder.held.unlink()
    until(lambda: states(site)[1] == ("command", "sent"), "the receipt")
    assert recorder.kinds() == ["unconfirmed"]
    assert not list(site.home.run.glob("*.sent"))


def test_a_channel_that_keeps_failing_shows_until_it_is_mended(site, recorder):
    recorder.broken.touch()
    start(site, {"command": recorder.command})
    fail_a_flush(site)
    until(lambda: "undelivered" in troubles(site), "the notice")
    for command in (["status"], ["logs"], ["alerts", "list"]):
        assert "ended with status 7" in site.run(*command).stdout

    recorder.broken.unlink()
    assert site.run("alerts", "test").stdout == "command: sent\n"
    until(lambda: recorder.kinds() == ["test", "unconfirmed"], "the waiting alert")
    assert troubles(site) == {}


def test_an_alert_held_by_quiet_hours_outlives_the_daemon(site, recorder):
    now = datetime.now(ZoneInfo("Asia/Tokyo"))
    hours = f"{now - timedelta(hours=1):%H:%M}-{now + timedelta(hours=1):%H:%M}"
    site.config["timezone"] = "Asia/Tokyo"
    start(site, {"command": recorder.command, "quiet_hours": hours})
    fail_a_flush(site)
    until(lambda: states(site) == [("command", "waiting")], "the held alert")
    site.stop_daemon()
    assert recorder.kinds() == []
    site.config["timezone"] = "UTC"
    site.write_config()
    site.start()
    until(lambda: recorder.kinds() == ["unconfirmed"], "the alert")


def test_what_the_daemon_finds_at_its_start_is_told_once(site, recorder):
    site.home.state.write_text("no database" * 1000)
    site.home.memory_of("main").mkdir(parents=True)
    (site.home.memory_of("main") / "prompts.toml").write_text("not toml")
    start(site, {"command": recorder.command, "spacing": "0"}, agent="none")
    until(lambda: len(site.logged("alert sent")) == 2, "both alerts")
    site.run("reload")
    site.stop_daemon()
    site.start()
    assert recorder.kinds() == ["state_db", "prompts"]
    assert states(site) == [("command", "sent")] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_an_alert_goes_while_nothing_can_be_written(site, webhook):
    start(site, {"apprise": f"json://{webhook.address}"})
    site.talk("an idea")
    daemon = psutil.Process(site.daemon.pid)
    limits = daemon.rlimit(psutil.RLIMIT_FSIZE)
    daemon.rlimit(psutil.RLIMIT_FSIZE, (0, limits[1]))
    assert site.run("flush-now", "--timeout", "5s", status=None).returncode
    until(lambda: webhook.posts, "the alert")
    assert webhook.posts[0]["title"] == "nezuban: main"
    assert "free disk space" in webhook.posts[0]["message"]
    assert states(site) == []

    daemon.rlimit(psutil.RLIMIT_FSIZE, limits)
    site.run("reload")
    until(lambda: ("apprise:json", "sent") in states(site), "the late record")


def test_only_a_routine_that_asked_to_reports_and_with_its_reply(site, recorder):
    start(site, {"command": recorder.command, "finished": True, "detail": True})
    for number, flags in enumerate(([], ["--report"]), 1):
        added = site.json("routine", "add", "--at", "0 4 1 1 *", *flags, "sweep")["routine"]
        assert added["report"] is bool(flags)
        site.run("routine", "run", number)

    [heard] = until(recorder.heard, "the report")
    assert heard["NEZUBAN_ALERT_KIND"] == "report"
    assert heard["NEZUBAN_ALERT_TEXT"].startswith("main has finished routine 2.\n\nNoted.")
    assert site.run("routine", "list").stdout.count("reports") == 1
