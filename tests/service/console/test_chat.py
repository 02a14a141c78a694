"""Each reply of a companion carries its own mark, and Stop ends its call."""

import itertools

import pytest
from playwright.sync_api import expect

from nezuban_memory.distillation.calls import failures
from tests.service.console.browsing import ConsoleSite
from tests.service.console.distilled import add_companion, talked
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
