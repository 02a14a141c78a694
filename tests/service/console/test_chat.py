"""Each reply of a companion carries its own mark, and Stop ends its call."""

import itertools
import re
from typing import get_args

import pytest
from playwright.sync_api import expect

from nezuban.console.words import load_words
from nezuban_memory.distillation.calls import failures
from nezuban_memory.distillation.diary import edit_entry, read_entry
from nezuban_memory.engines.protocol import EngineError, Fault
from tests.service.console.browsing import ConsoleSite
from tests.service.console.distilled import add_companion, distil, talked
from tests.service.console.test_phone import send, tap
from tests.support.engine import ScriptedEngine
from tests.support.site import until

_numbers = itertools.count()


@pytest.fixture(scope="module")
def model():
    with ScriptedEngine() as made:
        yield made


@pytest.fixture(scope="module")
def console(tmp_path_factory, model):
    made = ConsoleSite(tmp_path_factory.mktemp("console"))
    add_companion(made, model, retries=1, timeout="1h")
    try:
        yield made.open()
    finally:
        made.close()


@pytest.fixture
def name(console, model):
    """A companion of this test's own."""
    model.faults.clear()
    made = f"c{next(_numbers)}"
    console.config["residents"] = {}
    console.configure(made, agent="companion")
    return made


def test_sending_from_earlier_turns_jumps_to_the_newest(phone, console, name):
    talked(console, name, *(f"Number {number}." for number in range(25)), gap=1)
    phone.goto(f"/r/{name}/chat")
    phone.get_by_text("Earlier turns").tap()
    expect(phone.locator(".said")).to_have_count(5)
    send(phone, "And now?")
    expect(phone.get_by_text("You said: And now?")).to_be_in_viewport()
    expect(phone.get_by_label("Message")).to_have_value("")


def test_each_reply_keeps_its_own_mark(phone, console, model, name):
    model.faults["chat"] += ["length", "drop"]
    phone.goto(f"/r/{name}/chat")
    send(phone, "First.")
    expect(phone.locator("#t1 .note")).to_contain_text("cut off")
    send(phone, "Second.")
    expect(phone.locator("#t2 .reply:not(.writing)")).to_have_text("You said: Second.")
    assert [each.error[:19] for each in failures(console.folder(name))] == ["its reply broke off"]
    expect(phone.locator("#t2 .note")).to_have_count(0)
    phone.reload()
    expect(phone.locator("#t1 .note")).to_contain_text("cut off")
    assert "was cut off" in console.device().get(f"/r/{name}/detail?id=t1").text


def erase_and_make_again(console, name):
    page, root = console.device(), console.folder(name).root
    assert page.post("/personas/delete", data={"name": name, "sure": name}).is_success
    assert not root.exists()
    assert page.post("/personas/create", data={"name": name}).is_success
    assert "have not talked yet" in page.get(f"/r/{name}/chat").text


def test_stop_closes_the_call_to_a_silent_engine(phone, console, model, name):
    model.faults["chat"] += ["hang"]
    phone.goto(f"/r/{name}/chat")
    send(phone, "Anyone there?")
    until(lambda: not model.faults["chat"], "the call")
    tap(phone, "Stop")
    [call] = until(lambda: failures(console.folder(name)), "the call's end")
    assert call.error == "it was interrupted"
    send(phone, "Never mind.")
    expect(phone.locator("#t1")).to_contain_text("got no reply")
    expect(phone.locator("#t2 .reply")).to_be_visible()
    erase_and_make_again(console, name)


def test_erasing_closes_a_reply_and_an_earlier_reading_of_the_mood(console, model, name):
    talked(console, name, *"abcd")
    model.faults["mood"] += ["hang"]
    page = console.device()
    assert page.post(f"/r/{name}/chat/send", data={"text": "e"}).is_success
    until(lambda: not model.faults["mood"], "the reading of the mood")
    model.faults["chat"] += ["hang"]
    assert page.post(f"/r/{name}/chat/send", data={"text": "f"}).is_success
    until(lambda: not model.faults["chat"], "the call")
    erase_and_make_again(console, name)


def test_a_first_chat_is_distilled_by_hand(phone, name):
    phone.goto(f"/r/{name}/chat")
    send(phone, "I like tea.")
    expect(phone.locator("#now")).to_contain_text(" out")
    phone.goto(f"/r/{name}/diary")
    tap(phone, "Distill")
    expect(phone.locator(".diary")).to_contain_text("I like tea.")
    expect(phone.get_by_role("button", name="Distill")).to_be_disabled()


def test_a_stale_edit_of_the_diary_shows_the_conflict(phone, console, name):
    folder = console.folder(name)
    talked(console, name, "I like tea.")
    distil(console, name)
    phone.route("**/live", lambda route: route.abort())  # as when the phone was asleep
    phone.goto(f"/r/{name}/diary")
    edit_entry(folder, "d1", "From the other phone.")
    phone.locator("summary", has_text="Edit").tap()
    tap(phone, "Delete")
    expect(phone.locator(".conflict")).to_contain_text("From the other phone.")
    edit_entry(folder, "d1", "And once more.")
    phone.get_by_label("Edit").fill("From this one.")
    tap(phone, "Save")
    expect(phone.locator(".conflict")).to_contain_text("And once more.")
    assert read_entry(folder, "d1").text == "And once more."
    tap(phone, "Save")
    expect(phone.locator(".diary")).to_have_text("From this one.")


@pytest.mark.parametrize("language", ["en", "ja"])
def test_every_fault_of_an_engine_has_words(language):
    assert {f"error.engine_{fault}" for fault in get_args(Fault)} <= load_words(language).keys()


def test_a_failed_reply_and_a_failed_run_are_told_in_the_pages_language(console, model, name):
    page = console.device()
    model.faults["chat"] += [(404,)]
    model.faults["chunk"] += ["length", "length"]
    talked(console, name, "I like tea.")
    with pytest.raises(EngineError):
        distil(console, name)
    console.config["language"] = "ja"
    console.write_config()
    try:
        assert page.post(f"/r/{name}/chat/send", data={"text": "Hello."}).is_success
        notes = [
            until(
                lambda at=at: re.search('note bad">(local.*)</p>', page.get(f"/r/{name}/{at}").text)
            )[1]
            for at in ("chat", "diary")
        ]
    finally:
        console.config["language"] = "en"
        console.write_config()
    assert notes[0].startswith("local で接続先かモデルが見つかりません。")
    assert notes[0].endswith("(it answered 404 (refused you))")
    assert notes[1] == "local の返事が長さの上限で切れました。設定で上限を上げてください。"
