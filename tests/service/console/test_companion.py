"""Chat, Distill, questions and the diary under a thumb, with the scripted engine on loopback."""

import itertools
import os
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from nezuban.config.load import load_config
from nezuban.console.stamps import memory_stamp
from nezuban.console.words import load_words
from nezuban_memory.archive.schema import open_archive
from nezuban_memory.companion.conversation import history, open_turn
from nezuban_memory.distillation.diary import read_diary
from nezuban_memory.distillation.profile import read_profile
from nezuban_memory.distillation.questions import waiting_questions
from nezuban_memory.persona import read_persona, write_persona
from tests.memory.distillation.days import first_format, layers, tastes
from tests.service.console.browsing import ConsoleSite
from tests.service.console.distilled import add_companion, distil, talked
from tests.service.console.test_pages import crawl
from tests.service.console.test_phone import MARKUP, assert_only_text, send, tap
from tests.support.engine import ScriptedEngine
from tests.support.site import DEADLINE, until

KEY = "plainword"
_numbers = itertools.count()


@pytest.fixture(scope="module")
def engine():
    with ScriptedEngine() as made:
        yield made


@pytest.fixture
def model(engine):
    yield engine
    engine.answers.clear()
    engine.faults.clear()
    engine.on_call = lambda _call: None


@pytest.fixture(scope="module")
def console(tmp_path_factory, engine):
    made = ConsoleSite(tmp_path_factory.mktemp("console"))
    made.env["NEZUBAN_OTHER_KEY"] = KEY
    add_companion(made, engine)
    made.config["engines"] |= {
        "Keyed": engine.table(model="second", key_env="NEZUBAN_OTHER_KEY"),
        "program": {"kind": "claude", "command": ["false"], "env": {"TOKEN": KEY}},
    }
    made.config["distill"]["suggest_chunks"] = 4
    try:
        yield made.open()
    finally:
        made.close()


@pytest.fixture
def name(console):
    """A companion of this test's own."""
    made = f"c{next(_numbers)}"
    console.config["residents"] = {}
    console.configure("hana", agent="companion")
    console.configure(made, agent="companion")
    return made


def hold(model, step):
    """Calls of that step wait until the event is set."""
    go = threading.Event()
    model.on_call = lambda call: call.step == step and go.wait(DEADLINE)
    return go


def said(console, name):
    return [[m.text for m in turn.messages] for turn in history(console.folder(name))]


def test_a_reply_streams_and_the_line_says_what_is_happening(phone, console, model, name):
    model.answers["chat"] = reply = " ".join(f"灯台{n}" for n in range(60))
    model.faults["chat"].append("drip")
    go = hold(model, "chat")
    phone.goto(f"/r/{name}")
    send(phone, "こんばんは。")
    expect(phone.locator("#now")).to_contain_text("Asking local")
    expect(phone.locator(".said")).to_have_text("こんばんは。")
    send(phone, "Too soon.")
    expect(phone.locator("#toast")).to_contain_text("still being written")
    go.set()
    expect(phone.locator(".writing")).to_contain_text("灯台0")
    expect(phone.locator("#now")).to_contain_text(re.compile(r"local: [\d,]+ in, 20 out"))
    expect(phone.locator("#now")).to_contain_text(re.compile(r"[1-9][\d,]* tokens today"))
    expect(phone.locator(".reply")).to_have_text(reply)
    model.answers.clear()
    tap(phone, "Send")
    expect(phone.locator(".reply").last).to_have_text("You said: Too soon.")


def age(folder):
    """As if nothing had been written for an hour."""
    for path in folder.root.glob("*.db"):
        os.utime(path, (time.time() - 3600,) * 2)


def test_an_open_chat_shows_what_another_process_says(phone, console, model, name):
    talked(console, name, "Long ago.")
    age(console.folder(name))
    phone.add_init_script("document.addEventListener('drawn', () => (window.drawn = true))")
    phone.goto(f"/r/{name}/chat")
    until(lambda: phone.evaluate("window.drawn"), "the stream's first event")
    console.run("chat", name, "-m", "From the shell.")
    expect(phone.locator(".reply").last).to_have_text("You said: From the shell.")
    expect(phone.locator("#now")).to_contain_text(re.compile(r"[1-9][\d,]* tokens today"))


def test_the_stamp_of_a_memory_moves_with_a_write_and_not_with_a_read(console, name):
    folder = console.folder(name)
    visit = SimpleNamespace(folder=folder, now=datetime.now(UTC))
    talked(console, name, "Long ago.")
    age(folder)
    quiet = memory_stamp(visit)
    with open_archive(folder) as conn:  # while it is open, a write reaches only the log
        assert history(folder)
        assert memory_stamp(visit) == quiet
        open_turn(conn, "News.", visit.now)
        assert memory_stamp(visit) != quiet
    age(folder)
    quiet = memory_stamp(visit)
    visit.now += timedelta(days=1)
    assert memory_stamp(visit) != quiet


def test_the_engine_and_the_persona_are_switched(phone, console, model, name):
    phone.goto(f"/r/{name}/chat")
    phone.get_by_label("Engine").tap()
    tap(phone, "Keyed")
    expect(phone.get_by_label("Engine")).to_have_text("Keyed")
    send(phone, "Who answers?")
    expect(phone.locator("#now")).to_contain_text("Keyed: ")
    assert model.calls("chat")[-1].body["model"] == "second"
    phone.get_by_label("Persona").tap()
    phone.locator(".switches").get_by_role("link", name="hana").tap()
    expect(phone.locator("#turns")).to_contain_text("You and hana have not talked")


def test_a_reply_that_fails_or_is_stopped_is_asked_for_again(phone, console, model, name):
    model.answers["chat"] = " ".join(map(str, range(2000)))
    model.faults["chat"] += [(500,), "drip"]
    phone.goto(f"/r/{name}/chat")
    send(phone, "Are you there?")
    expect(phone.locator(".note.bad")).to_contain_text("it answered 500")
    tap(phone, "Ask for a reply again")
    expect(phone.locator(".writing")).to_be_visible()
    tap(phone, "Stop")
    expect(phone.locator("#now")).to_contain_text("Stopped")
    model.answers["chat"] = "Here."
    tap(phone, "Ask for a reply again")
    expect(phone.locator(".reply")).to_have_text("Here.")
    until(lambda: said(console, name) == [["Are you there?", "Here."]])


def test_a_repeated_chat_send_arrives_once(console, model, name):
    page, before = console.device(), len(model.calls("chat"))

    def post(text="Only once.", key="k"):
        return page.post(f"/r/{name}/chat/send", data={"text": text, "key": key}).status_code

    assert post(" ") == 400
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(lambda _: post(), range(3))) == {200}
    until(lambda: " out" in page.get(f"/r/{name}/chat/live").json()["now"])
    assert post() == 200
    assert said(console, name) == [["Only once.", "You said: Only once."]]
    assert len(model.calls("chat")) == before + 1


def test_distill_is_grey_then_suggested_and_shows_its_progress(phone, console, model, name):
    phone.goto(f"/r/{name}/diary")
    expect(phone.get_by_role("button", name="Distill")).to_be_disabled()
    talked(console, name, "I like tea.", "Had ramen again.", back=2)
    talked(console, name, "I like rain.", "I hate fog.")
    expect(phone.locator("#distill")).to_contain_text("A lot of talk")
    model.faults["diary"].append((500,))
    go = hold(model, "diary")
    tap(phone, "Distill")
    expect(phone.locator("#distill")).to_contain_text("Writing the diary")
    expect(phone.locator("#distill")).to_contain_text("Step 5 of 16")
    go.set()
    expect(phone.locator("#distill .bad")).to_contain_text("it answered 500")
    tap(phone, "Distill")
    expect(phone.locator(".diary")).to_contain_text("I like rain.")
    expect(phone.get_by_role("button", name="Distill")).to_be_disabled()


def test_a_long_backlog_is_suggested_without_being_counted(console, name):
    talked(console, name, *map(str, range(1001)), back=2, gap=1)
    shown = console.device().get(f"/r/{name}/diary/live").json()["distill"]
    assert "Conversations: 1 or more" in shown
    assert "disabled" not in shown


def test_questions_wait_on_home_and_are_answered_in_place(phone, console, model, name):
    folder = console.folder(name)
    write_persona(folder, "You speak like a sailor.")
    talked(console, name, "I am a pilot.", "Had tea again.")
    distil(console, name)
    assert "like a sailor" in model.calls("rate")[-1].given
    stale = {"id": "q1", "seen": "what an earlier night asked"}
    assert console.device().post(f"/r/{name}/questions/yes", data=stale).status_code == 409
    phone.goto("/")
    phone.get_by_text("Questions for you: 3").tap()
    expect(phone.locator("#q3")).to_contain_text("Likes tea?")
    tap(phone.locator("#q3"), "Yes")
    expect(phone.locator("#q3")).to_have_count(0)
    tap(phone.locator("#q1"), "No")
    expect(phone.locator("#q1")).to_have_count(0)
    phone.get_by_text("Not quite").tap()
    phone.get_by_label("Your correction").fill("I fly kites.")
    tap(phone, "Answer")
    expect(phone.locator("#questions")).to_contain_text("No questions.")
    assert list(tastes(folder)) == ["Likes tea"]
    assert not any(layers(folder).values())
    phone.goto(f"/r/{name}/profile")
    expect(phone.locator("#c1")).to_contain_text("I fly kites.")
    tap(phone.locator("#c1"), "Delete")
    until(lambda: not read_profile(folder).corrections)


def test_each_change_of_a_bundle_is_answered_alone_and_a_kind_is_changed(phone, console, name):
    folder = console.folder(name)
    first_format(folder, bundled=["Likes tea", "Likes rain", "Likes owls", "Likes figs"])
    phone.goto(f"/r/{name}/questions")
    tap(phone.locator('[data-change="q1.1"]'), "Drop this")
    expect(phone.locator("#q1")).not_to_contain_text("tea")
    tap(phone.locator('[data-change="q1.2"]'), "Keep this")
    expect(phone.locator("#q1")).not_to_contain_text("rain")
    assert list(tastes(folder)) == ["Likes rain"]
    tap(phone, "Yes to all")
    expect(phone.locator("#questions")).to_contain_text("No questions.")
    assert len(tastes(folder)) == 3
    phone.goto(f"/r/{name}/preferences/p2")
    tap(phone, "Always tell the agent")
    expect(phone.locator("main")).to_contain_text("A way of working")
    wrong = {"id": "p2", "kind": "rule"}
    assert console.device().post(f"/r/{name}/preferences/mark", data=wrong).status_code == 400


def test_the_diary_is_read_by_date_edited_and_deleted(phone, console, model, name):
    first = talked(console, name, "The first day.", back=40)
    talked(console, name, "The second day.")
    distil(console, name)
    phone.goto(f"/r/{name}/diary")
    expect(phone.locator(".diary")).to_contain_text("The second day.")
    phone.get_by_label("An earlier month").tap()
    expect(phone.locator(".month [aria-current]")).to_have_text(str(first.day))
    phone.locator("summary", has_text="Edit").tap()
    phone.get_by_label("Edit").fill("In my own words.")
    tap(phone, "Save")
    expect(phone.locator(".diary")).to_have_text("In my own words.")
    phone.locator("summary", has_text="Edit").tap()
    with phone.expect_event("load"):  # Chromium may hang if it is closed during the reload
        tap(phone, "Delete")
    expect(phone.locator("#day")).to_contain_text("no entry")
    assert [entry.id for entry in read_diary(console.folder(name))] == ["d2"]
    assert console.device().get(f"/r/{name}/diary?date=soon").status_code == 400


def test_what_is_known_is_traced_back_edited_and_deleted(console, model, name):
    page, folder, base = console.device(), console.folder(name), f"/r/{name}"
    day = talked(console, name, "I like tea.", "I like rain.")
    distil(console, name)
    assert "Likes rain" not in page.get(f"{base}/preferences?q=tea").text
    traced = page.get(f"{base}/preferences/p1").text
    assert f"{base}/diary?date={day}" in traced
    assert "I like tea." in page.get(re.search(rf"{base}/detail\?id=\w+", traced)[0]).text
    applied = re.search(rf"{base}/traces/x\d+", page.get(f"{base}/traces?step=apply").text)[0]
    assert re.search(
        r"<del>\(nothing\)</del>.*<ins>style: Short", page.get(applied).text, re.DOTALL
    )
    for path, form in {
        "preferences/edit": {"id": "p1", "text": "Likes green tea"},
        "preferences/delete": {"id": "p2"},
        "profile/edit": {"id": "background", "text": "Flies kites."},
        "profile/delete": {"id": "style"},
        "traces/clear": {},
    }.items():
        assert page.post(f"{base}/{path}", data=form).is_success, path
    assert list(tastes(folder)) == ["Likes green tea"]
    assert layers(folder) == {"style": "", "personality": "", "background": "Flies kites."}
    assert page.get(applied).status_code == 400


def test_markup_from_an_engine_or_a_person_stays_text(phone, console, model, name):
    page, folder = console.device(), console.folder(name)
    write_persona(folder, MARKUP)
    taste = {"text": MARKUP, "category": "<img src=x>", "stated": True, "chunks": [1]}
    rating = {"level": "small", "summary": MARKUP, "questions": []}
    model.answers |= {"chat": MARKUP, "diary": MARKUP, "preferences": {"preferences": [taste]}}
    model.answers |= {"rate": rating}
    talked(console, name, MARKUP, back=2)
    distil(console, name)
    model.answers["profile"] = {"style": MARKUP, "personality": MARKUP, "background": ""}
    model.answers["rate"] = rating | {
        "level": "large",
        "questions": [{"question": MARKUP, "about": [1]}],
    }
    talked(console, name, f"Again {MARKUP}")
    distil(console, name)
    correction = {"id": waiting_questions(folder)[-1].id, "text": MARKUP}
    assert page.post(f"/r/{name}/questions/correct", data=correction).is_success
    assert page.post("/engines/edit", data={"name": "program", "model": MARKUP}).is_success
    phone.goto(f"/r/{name}/chat")
    send(phone, MARKUP)
    expect(phone.locator("#now")).to_contain_text(" out")
    assert_only_text(phone)
    pages = [
        "diary",
        "questions",
        "profile",
        "preferences",
        "preferences/p1",
        "traces",
        "traces/x1",
    ]
    for path in [*(f"/r/{name}/{each}" for each in pages), "/personas", "/engines"]:
        phone.goto(path)
        assert_only_text(phone)


@pytest.mark.parametrize("language", ["en", "ja"])
def test_every_page_of_a_companion_opens_and_none_shows_a_key(console, model, name, language):
    page = console.device()
    assert page.post("/settings", data={"language": language, "timezone": "UTC"}).is_success
    talked(console, name, "I like tea.", back=2)
    talked(console, name, *(f"I am number {n}." for n in range(21)), gap=1)
    distil(console, name)
    model.faults["chat"] += [(401,), (401,)]  # its refusal quotes the key
    assert "it answered 401" in page.post("/engines/test", data={"name": "Keyed"}).text
    chosen = page.post(f"/r/{name}/chat/engine", data={"engine": "Keyed"}).headers["set-cookie"]
    page.headers["Cookie"] += f"; {chosen.partition(';')[0]}"
    assert page.post(f"/r/{name}/chat/send", data={"text": "Hello."}).is_success
    until(lambda: "note bad" in page.get(f"/r/{name}/chat/live").json()["turns"])
    pages = crawl(page)
    assert load_words(language)["diary.last"] in pages["/"]
    assert "Check its key" in pages[f"/r/{name}/traces"]
    assert any("chat?before=" in path for path in pages)
    assert not any(re.search("/(nights|strata|memory)", path) for path in pages)
    assert not any(KEY in html for html in pages.values())


def test_engines_are_set_but_no_program_is_chosen_and_no_key_redirected(console, model, name):
    page, before = console.device(), load_config(console.home).engines
    usual = {"reply_tokens": "2048", "timeout": "5m", "retries": "0", "model": "new"}
    others = {"url": console.url, "command": "sh", "kind": "codex", "key_file": "/a", "env": "A=b"}
    for each in before:
        assert page.post("/engines/edit", data={"name": each} | usual | others).is_success
    for each, kind in (("keyed", "openai"), ("more", "claude")):
        form = usual | others | {"name": each, "kind": kind}
        assert page.post("/engines/add", data=form).is_client_error
    for each in before:
        assert page.post("/engines/delete", data={"name": each}).is_client_error
    after = load_config(console.home).engines
    assert {
        (each, key)
        for each, new in after.items()
        for key in ("url", "command", "kind", "key_file", "key_env", "env")
        if getattr(new, key) != getattr(before[each], key)
    } == {("local", "url")}
    assert {each.model for each in after.values()} == {"new"}
    more = {"name": "more", "kind": "ollama", "model": "m", "url": model.url, "key_file": "/a"}
    assert page.post("/engines/add", data=more).is_success
    assert "more answered" in page.post("/engines/test", data=more).json()["say"]
    assert page.post("/engines/choose", data={"chat": ["more", "", "Keyed"]}).is_success
    assert page.post("/engines/distill", data={"confirm": "small", "silence": "5m"}).is_success
    assert page.post("/engines/delete", data={"name": "local"}).is_success
    config = load_config(console.home)
    assert (config.chat.engine, config.distill.engine) == (("more", "Keyed"), ())
    assert (config.distill.confirm, config.distill.silence, config.traces) == ("small", 300, False)
    assert "no engine for this" in page.post(f"/r/{name}/distill").json()["error"]


def test_a_persona_is_made_edited_scheduled_and_erased(console, name):
    page, who = console.device(), {"name": "灯台守", "text": "You keep a lighthouse."}
    assert page.post("/personas/create", data=who | {"name": "../up"}).status_code == 400
    assert page.get(page.post("/personas/create", data=who).json()["go"]).is_success
    assert page.post("/personas/edit", data=who | {"text": "You sail."}).is_success
    assert page.post("/r/灯台守/schedule", data={"schedule": "05:30"}).is_success
    assert "05:30" in page.get("/").text
    folder = console.folder("灯台守")
    assert page.post("/personas/delete", data=who).status_code == 400
    assert read_persona(folder) == "You sail."
    assert page.post("/personas/delete", data=who | {"sure": "灯台守"}).is_success
    assert not folder.root.exists()
