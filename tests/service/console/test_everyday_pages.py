"""Changes, carried lines and routines, by thumb from Home: Chromium, the daemon and real git."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from nezuban_memory.carry import editing
from nezuban_memory.carry.reading import read_carried
from nezuban_memory.forgetting.forget import forget
from nezuban_memory.hints.lookup import Context, find_hints
from tests.memory.carry.notes import night
from tests.memory.talk import Talk
from tests.service.console.repositories import Repo

MARKUP = "<img src=x onerror=document.title='run'>"


def tap(within, name):
    within.get_by_role("button", name=name, exact=True).tap()


def from_home(phone, name):
    phone.goto("/")
    phone.locator(".resident").first.get_by_role("link", name=name, exact=True).tap()


def assert_only_text(page):
    expect(page.locator("main")).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.fixture(scope="module")
def repo(console):
    """The resident's `dir` is a subfolder of it."""
    made = Repo(console.root, "tides")
    made.write(".git/info/exclude", "/*\n!/work\n!/docs\n")
    made.commit("Begin", {"docs/灯台.md": "灯台は第三章で点く。\n", "work/long": "start\n"})
    made.commit(f"Add {MARKUP}", {"work/tide.py": "high = 6\n"})
    return made


def test_changed_files_and_commits_open_to_their_diffs(phone, repo):
    repo.write("docs/灯台.md", "灯台は最終章で点く。\n")
    repo.write("work/long", "".join(f"row {number}\n" for number in range(1, 601)))
    repo.write(f"work/{MARKUP}", f"{MARKUP}{'x' * 200}\n")
    from_home(phone, "Changes")

    expect(phone.get_by_role("heading", name="tides")).to_be_visible()
    expect(phone.locator(".diff ins mark")).to_have_text("最終")
    assert_only_text(phone)
    phone.locator("summary", has_text="long").tap()
    expect(phone.get_by_text("row 499", exact=True)).to_be_visible()
    phone.get_by_role("link", name="More lines (101 left)").tap()
    expect(phone.locator(".diff ins").first).to_have_text("row 500")
    phone.get_by_role("link", name="Back to the list").tap()
    phone.get_by_role("link", name="Add <img").tap()
    expect(phone.locator(".diff ins")).to_have_text("high = 6")
    assert_only_text(phone)

    phone.goto("/r/main/changes")
    repo.commit("All of it")
    phone.locator("summary", has_text="long").tap()
    expect(phone.locator("#toast")).to_contain_text("no longer in the list")
    phone.get_by_role("link", name="Reload").tap()
    expect(phone.get_by_text("No uncommitted changes.")).to_be_visible()


def test_a_long_list_is_paged_and_only_what_it_holds_can_be_asked_for(console, repo):
    first = repo.git("rev-parse", "HEAD")
    many = repo.commit("Many", {f"work/many/{number:03}": "a\n" for number in range(130)})
    with console.device() as device:
        commit = "/r/main/changes/commit"
        assert "More files (30 left)" in device.get(commit, params={"commit": many}).text
        rest = device.get(commit, params={"commit": many, "from": 100}).text
        assert re.findall(r"<b>(\d+)</b>", rest) == [str(number) for number in range(100, 130)]
        for asked in ({"file": "work/tide.py"}, {"file": "../nz/config.toml", "commit": first}):
            assert device.get("/r/main/changes/file", params=asked).status_code == 404
        assert device.get(commit, params={"commit": "HEAD"}).status_code == 404
        assert "does not work in a git repository" in device.get("/r/other/changes").text
        assert "/r/other/changes" not in device.get("/").text
        index = repo.top / ".git" / "index"
        good = index.read_bytes()
        index.write_bytes(b"damaged" * 9)
        refused = device.get("/r/main/changes")
        index.write_bytes(good)
        assert (refused.status_code, "git status" in refused.json()["error"]) == (409, True)


def test_lines_are_added_edited_closed_and_carried_again(phone, console):
    folder = console.folder()
    night(folder, "## Rules\n- Never push to main\n## To do\n- Measure the tower", day=0)
    night(folder, "## Decisions\n- 灯台は白く塗る\n## Closed\n- c2: it is 31 m", day=1)
    from_home(phone, "Carried lines")
    latest = phone.locator(".latest > a")
    expect(latest).to_have_text(
        [re.compile(r"Added\s+灯台"), re.compile(r"Closed.+tower.+31", re.DOTALL)]
    )

    phone.get_by_text("Add a line").tap()
    form = phone.locator("form[action$='/add']")
    tap(form, "Add")
    expect(phone.locator("#toast")).to_have_text("Text: It is empty. Write the line.")
    form.get_by_label("Text").fill(MARKUP)
    form.get_by_label("Kind").select_option("question")
    tap(form, "Add")
    line = phone.locator("#c4")
    line.locator("summary").tap()
    assert_only_text(phone)
    line.get_by_label("Text").fill("Who keeps the log?")
    tap(line, "Close")
    expect(phone.locator("#toast")).to_contain_text("not saved")
    tap(line, "Save")
    line.locator("summary", has_text="Who keeps the log?").tap()
    line.get_by_label("Why it no longer holds").fill("the keeper")
    tap(line, "Close")
    expect(line).to_have_count(0)
    assert read_carried(folder).get("c4").closed.why == "the keeper"
    phone.get_by_role("link", name="Closed 2").tap()
    line.locator("summary").tap()
    tap(line, "Carry it again")
    expect(line).to_have_count(0)

    again = read_carried(folder).open[-1]
    assert (again.id, again.kind, again.text) == ("c4", "question", "Who keeps the log?")
    phone.goto("/r/main/lines")
    expect(latest).to_have_count(2)  # the person's changes are not the night's


def test_a_line_that_changed_elsewhere_is_neither_overwritten_nor_closed_unseen(phone, console):
    folder, now = console.folder("other"), datetime.now(UTC)
    editing.add_line(folder, "rule", "Use tabs", now)
    phone.goto("/r/other/lines?q=c1")
    editing.edit_line(folder, "c1", now, text="Use spaces")
    line = phone.locator("#c1")

    tap(line, "Close")
    expect(phone.locator("#toast")).to_contain_text("its text has changed")
    line.get_by_label("Text").fill("Use wide tabs")
    tap(line, "Save")
    expect(line.locator(".conflict")).to_contain_text("Use spaces")
    assert [each.text for each in read_carried(folder).open] == ["Use spaces"]
    editing.close_lines(folder, ["c1"], now)
    tap(line, "Save")
    expect(phone.locator("#toast")).to_contain_text("c1 was closed meanwhile")
    expect(line.get_by_label("Text")).to_have_value("Use wide tabs")


def test_many_lines_are_paged_and_searched(console):
    rows = "".join(f"- Module {number} keeps ＬＯＧＳ\n" for number in range(45))
    night(console.folder("other"), f"## Decisions\n{rows}")
    with console.device() as device:

        def shown(**query):
            page = device.get("/r/other/lines", params=query).text
            return re.findall(r"<summary><div>\s*<p>Module (\d+)", page)

        both = shown(show="decision") + shown(show="decision", **{"from": 40})
        assert both == [str(number) for number in reversed(range(45))]
        assert shown(q="logs 44") == ["44"]


def test_a_routine_is_added_run_paused_and_removed(phone, console):
    from_home(phone, "Routines")
    phone.get_by_label("When").select_option("once")
    phone.get_by_label("Prompt").fill(MARKUP)
    phone.get_by_label("Date and time").fill("2020-01-05T09:00")
    tap(phone, "Add")
    expect(phone.locator("#toast")).to_contain_text("That time is in the past")
    phone.get_by_label("When").select_option("daily")
    time = f"{datetime.now(UTC) + timedelta(hours=12):%H:%M}"
    phone.get_by_label("Time (UTC)", exact=True).fill(time)
    for day in ("Sat", "Sun"):
        phone.locator(".days").get_by_text(day).tap()
    phone.get_by_label("Send me an alert").check()
    tap(phone, "Add")

    card = phone.locator(".routine")
    expect(card.get_by_role("heading")).to_have_text(f"Weekdays at {time}")
    expect(card).to_contain_text("Alerts after each run")
    assert_only_text(phone)
    expect(phone.get_by_label("Prompt")).to_have_value("")
    tap(card, "Run now")
    expect(card.locator(".facts")).to_contain_text("Done")
    assert MARKUP in console.screen()
    tap(card, "Pause")
    expect(card.locator(".pill")).to_have_text("Paused")
    tap(card, "Resume")
    expect(card.locator(".facts")).to_contain_text(re.compile(rf"Next run\s+{time}"))
    tap(card, "Delete")
    expect(card).to_have_count(0)
    assert console.routines() == []


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({"how": "daily", "time": "07:05", "days": list("0123456")}, "Every day at 07:05"),
        ({"how": "daily", "time": "07:05", "days": ["0", "2"]}, "Tue, Sun at 07:05"),
        ({"how": "every", "count": "９０", "unit": "m"}, "Every 90 minutes"),
        ({"how": "every", "count": "1", "unit": "h"}, "Every hour"),
        ({"how": "once", "moment": "2099-01-05T09:00"}, "Once, 5 Jan 2099 09:00"),
        ({"how": "start"}, "After each restart"),
        ({"how": "cron", "cron": "0 9 * * 6-7"}, "Weekends at 09:00"),
        ({"how": "cron", "cron": "0 9 1 1 *"}, "Cron 0 9 1 1 *"),
    ],
)
def test_each_kind_of_timing_is_taken_and_told_in_words(console, fields, shown):
    with console.device() as device:
        assert device.post("/r/main/routines/add", data={"text": "Look", **fields}).is_success
        page = device.get("/r/main/routines").text
        remove = {"id": re.search(r'id="routine-(\d+)"', page)[1]}
        assert device.post("/r/main/routines/remove", data=remove).is_success
        assert "removed meanwhile" in device.post("/r/main/routines/run", data=remove).text
    assert f"<h2>{shown}</h2>" in page
    assert "Alerts after each run" not in page


@pytest.mark.parametrize(
    ("fields", "fault", "words"),
    [
        ({"how": "start", "text": " \n"}, "text", "empty"),
        ({"how": "daily", "time": "07:00"}, None, "No day"),
        ({"how": "daily", "time": "", "days": "1"}, "time", "Choose a time"),
        ({"how": "daily", "time": "25:00", "days": "1"}, "time", "Choose a time"),
        ({"how": "every", "count": "0", "unit": "m"}, "count", "above zero"),
        ({"how": "every", "count": "999999999", "unit": "d"}, None, "too far ahead"),
        ({"how": "once", "moment": ""}, "moment", "date and a time"),
        ({"how": "cron", "cron": "0 9 *"}, "cron", "five fields"),
    ],
)
def test_a_wrong_timing_is_refused_by_its_field(console, fields, fault, words):
    with console.device() as device:
        refused = device.post("/r/main/routines/add", data={"text": "Look", **fields})
    assert (refused.status_code, refused.json().get("field")) == (400, fault)
    assert words in refused.json()["error"]


def test_a_turn_shows_its_hints_with_their_sources_until_they_are_forgotten(phone, console):
    folder, now = console.folder(), datetime.now(UTC)
    fact = f"The invoice exporter writes Parquet for the auditors {MARKUP}"
    question = "Why does the invoice exporter write Parquet?"
    line = editing.add_line(folder, "decision", fact, now)
    added = [find_hints(folder, question, Context()).text]
    talk = Talk(console.root, "hinted", now - timedelta(hours=1)).turn("run the tests")
    talk.turn(question).row(
        "attachment", attachment={"type": "hook_additional_context", "content": added}
    )
    talk.into(folder)
    phone.goto("/r/main")

    phone.locator("article", has_text=question).get_by_text("Hints: 1").tap()
    assert phone.locator(".hints").count() == 1
    assert_only_text(phone)
    phone.get_by_role("link", name="The invoice exporter writes").tap()
    expect(phone.locator(f"#{line.id}").get_by_label("Text")).to_have_value(fact)
    phone.goto("/r/main")
    forget(folder, turns=[phone.locator("article", has_text="run the tests").get_attribute("id")])
    expect(phone.locator(".hints")).to_have_count(0)


def test_a_dialog_on_home_says_what_it_asks_and_leads_to_talk(phone, console):
    console.talk("/ask", command=True, then="blocked")
    phone.goto("/")
    phone.get_by_role("link", name="May the stand-in go on?").tap()

    expect(phone).to_have_url("/r/main")
    console.press("1")
    console.wait_for("idle")
