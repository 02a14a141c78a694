import re
import string
from datetime import UTC, datetime
from pathlib import Path
from typing import get_args

import pytest

from nezuban import console as package
from nezuban.alerts.links import link_of
from nezuban.alerts.notices import DAEMON, Notice
from nezuban.config.load import load_config, parse_config
from nezuban.console.areas import load_areas
from nezuban.console.areas.resident.terminal import rows_of
from nezuban.console.areas.traces import STEPS
from nezuban.console.words import load_words
from nezuban.errors import UsageError
from nezuban.home import own_command
from nezuban.notice_texts import Kind
from nezuban_memory.distillation.progress import Step
from nezuban_memory.ledger.candidates import amend, count_pending, propose
from nezuban_memory.ledger.entries import Wording
from nezuban_memory.prompts.templates import load_templates
from nezuban_supervisor.rollover.state import Outcome, Phase, Reason, Trigger
from nezuban_supervisor.screen.rules import State
from tests.service.console.filling import fill
from tests.support.site import until

SCHEDULE = {
    "schedule": "off",
    "quiet": "10m",
    "deadline": "2h",
    "flush_timeout": "10m",
    "context_limit": "70%",
    "on_unconfirmed": "rescue",
}


def crawl(client):
    """Every page that links lead to from Home."""
    seen, ahead = {}, ["/"]
    while ahead:
        if (path := ahead.pop()) not in seen:
            answer = client.get(path, headers={"Accept": "text/html"})
            assert answer.is_success, (path, answer.text)
            seen[path] = answer.text
            links = re.findall(r'<a [^>]*href="([/?][^"]*)"', answer.text)
            ahead += [path.partition("?")[0] * (link[0] == "?") + link for link in links]
    return seen


@pytest.mark.parametrize("language", ["en", "ja"])
def test_every_page_opens_empty_full_and_with_the_daemon_down(site, language):
    site.config["language"] = language
    site.configure("寝ず番")
    site.configure("notes", agent="none")
    site.config["console"]["enabled"] = False
    site.write_config()
    site.spawn([*own_command(), "console"])
    until(site.listens)
    assert len(crawl(site.device())) > 20
    fill(site, "寝ず番", days=16)
    pages = crawl(site.device())
    assert load_words(language)["refused.no_daemon"] in pages["/"]
    assert sum("/nights/" in path for path in pages) == 16
    assert any("before=" in path for path in pages)
    added = load_words(language)["nights.line_added"]
    assert sum(added in page for page in pages.values()) == 1
    site.run("carry", "add", "-r", "寝ず番", "<b>Fog</b> stops the ferry")
    site.run("carry", "close", "-r", "寝ず番", "c1", "--why", "radar")
    assert "detail?id=c1" in site.device().get("/r/寝ず番/search?q=fog").text
    line = site.device().get("/r/寝ず番/detail?id=c1").text
    assert all(text in line for text in ("&lt;b&gt;Fog", "radar"))
    assert site.device().post("/r/寝ず番/send", data={"text": "a", "key": "k"}).status_code == 503
    site.start()
    assert site.device().post("/r/寝ず番/send", data={"text": "a", "key": "k"}).is_success


def test_both_languages_have_every_word_with_the_same_blanks():
    english, japanese = load_words("en"), load_words("ja")
    folder = Path(package.__file__).parent
    sources = "".join(p.read_text() for p in folder.rglob("*") if p.suffix in {".html", ".py"})
    used = set(re.findall(r"""\bt\(["'](\w+\.\w+)["'][,)]""", sources))
    used |= set(re.findall(r'TurnedAwayError\(\d+, "([\w.]+)"', sources))
    used |= {link.word for area in load_areas() for link in area.links}
    kinds = {"state": State, "step": Phase, "reason": Reason, "trigger": Trigger}
    used |= {f"{table}.{each}" for table, kind in kinds.items() for each in kind}
    used |= {f"distill.step_{step}" for step in get_args(Step)}
    used |= {f"trace.{step}" for step in STEPS}
    assert used | {f"outcome.{each}" for each in Outcome} <= english.keys()

    def blanks(text):
        return {part[1] for part in string.Formatter().parse(text)} - {None}

    assert [key for key in english if blanks(english[key]) != blanks(japanese[key])] == []


def test_settings_keep_comments_and_never_change_what_runs(console):
    path, page = console.home.config, console.device()
    path.write_text("# mine\n" + path.read_text().replace('"off"', '"off"  # for now'))
    others = {"command": "sh", "env": "A=b", "dir": "/", "agent": "generic"}
    assert page.post("/r/main/schedule", data=SCHEDULE | others | {"schedule": "05:30"}).is_success
    alerts = {"quiet_hours": "23:00-07:00", "spacing": "1h", "saved": "on", "command": "sh"}
    assert page.post("/settings/alerts", data=alerts).is_success
    text, config = path.read_text(), load_config(console.home)
    assert text.startswith("# mine\n")
    assert 'schedule = "05:30"  # for now' in text
    assert not re.search(
        r"command|env|generic|deadline|spacing", text.replace(str(console.work), "")
    )
    assert (config.alerts.saved, config.alerts.quiet_hours) == (True, "23:00-07:00")
    assert "T05:30" in console.status()["next_rollover"]
    assert page.post("/r/main/schedule", data=SCHEDULE | {"schedule": "25:00"}).status_code == 400
    assert page.post("/r/main/schedule", data=SCHEDULE).is_success


def test_the_ntfy_topic_is_set_and_never_shown(console):
    page, usual = console.device(), {"quiet_hours": "00:00-23:59", "spacing": "1h"}
    topic = f"{console.url}/a-secret-topic"
    assert page.post("/settings/alerts", data=usual | {"ntfy": topic}).is_success
    assert page.post("/settings/alerts", data=usual).is_success
    assert load_config(console.home).alerts.ntfy == topic
    assert "a-secret-topic" not in page.get("/settings").text
    assert page.post("/settings/alerts", data=usual | {"no_ntfy": "on"}).is_success
    assert not load_config(console.home).alerts.channels()


def test_the_language_changes_at_once(console):
    page = console.device()
    assert page.post("/settings", data={"language": "ja", "timezone": "UTC"}).is_success
    assert "ホーム" in page.get("/").text
    assert page.post("/settings", data={"language": "en", "timezone": "Mars"}).status_code == 400
    assert page.post("/settings", data={"language": "en", "timezone": "UTC"}).is_success


def test_a_prompt_is_checked_saved_and_reset(console):
    page, folder = console.device(), console.folder()
    folder.prompts_file.write_text("# my wording\n")
    refused = page.post("/r/main/prompts", data={"key": "flush", "text": "Save it."})
    assert "{note}" in refused.json()["error"]
    text = 'Be brief.\n"""Really""" \\ so. "'
    assert page.post("/r/main/prompts", data={"key": "rules", "text": text}).is_success
    assert load_templates(folder).texts["rules"] == text
    assert page.post("/r/main/prompts", data={"key": "rules", "reset": "1"}).is_success
    assert folder.prompts_file.read_text() == "# my wording\n"


def test_a_candidate_that_changed_since_it_was_shown_is_not_approved(console):
    folder, now = console.folder(), datetime.now(UTC)
    shown = propose(folder, Wording(content="Harmless."), now)
    amend(folder, shown.id, Wording(content="Something else."), now)
    form = {"id": shown.id, "revision": shown.revision}
    assert console.device().post("/r/main/memory/approve", data=form).status_code == 409
    assert count_pending(folder) == 1


def test_blocks_that_changed_since_they_were_shown_are_not_transplanted(console):
    page, form = console.device(), {"text": "User: a\nClaude: b", "agenda": "x", "block": "1"}
    shown = page.post("/r/main/prune/split", data=form).json()["html"]["blocks"]
    form |= dict(re.findall(r'name="(seen|count)" value="(\w+)"', shown))
    assert page.post("/r/main/prune", data=form).is_success
    assert page.post("/r/main/prune", data=form | {"text": "User: c\nClaude: b"}).status_code == 409


def test_each_alert_links_to_a_page_that_opens(console):
    text = console.home.config.read_text()
    config = parse_config(
        console.home, text.replace("[console]", '[console]\nurl = "https://m.example"')
    )
    links = {
        (name, kind): link_of(config, Notice(name, kind, "", "", 0))
        for name in (DAEMON, "main", "other")
        for kind in set(Kind) - {Kind.CONSOLE, Kind.LINK}
    }
    assert links["main", Kind.BLOCKED] == "https://m.example/r/main"
    assert links["main", Kind.CANDIDATES] == "https://m.example/r/main/memory"
    assert links["other", Kind.QUESTIONS] == "https://m.example/r/other/questions"
    assert links["other", Kind.UNDISTILLED] == "https://m.example/r/other/diary"
    for link in set(links.values()):
        assert console.device().get(link.removeprefix("https://m.example")).is_success, link
    assert link_of(load_config(console.home), Notice("main", Kind.BLOCKED, "", "", 0)) == ""


def test_one_address_leads_to_each_nights_remote_control_link(site):
    site.configure()
    page = site.open().device()
    assert page.get("/r/main/remote").status_code == 404
    for session in ("session_one", "session_two"):
        site.configure(remote_control=True, env={"CLAUDE_CODE_BRIDGE_SESSION_ID": session})
        site.json("flush-now")
        site.talk("Hello.")
        until(lambda: site.status()["link"])
        assert page.get("/r/main/remote").headers["location"].endswith(f"/code/{session}")
    assert "Open Remote Control" in page.get("/").text


def test_a_screen_keeps_the_styles_that_mark_a_choice():
    rows = rows_of("\x1b[7mYes\x1b[0m \x1b[31mNo\x1b[0m\n\n\n\n" + "─" * 80 + "\n\n")
    assert rows[0].spans == [("reverse", "Yes"), ("", " "), ("red", "No")]
    assert [row.rule for row in rows] == [False, False, True]


@pytest.mark.parametrize(
    "line", ['bind = "mac"', "port = 70000", 'url = "https://a.example/x"', 'hosts = ["http://a"]']
)
def test_a_wrong_console_setting_is_named(site, line):
    with pytest.raises(UsageError, match=rf"console\.{line.split()[0]}"):
        parse_config(site.home, f"[console]\n{line}")
