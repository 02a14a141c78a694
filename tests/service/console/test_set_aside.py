"""A message that was set aside can be read, sent again and discarded from the phone."""

from playwright.sync_api import expect

from nezuban.state.queue import Message, MessageQueue, Queued
from nezuban.state.store import Store
from nezuban_supervisor.rollover.events import Failure
from tests.support.site import until


def test_one_is_sent_again_and_another_discarded(phone, console):
    console.stop_daemon()
    store = Store(console.home.state)
    queue = MessageQueue(store, "main")
    for message in (Message("the <b>first</b>"), Message("the second")):
        queue.add(message)
        queue.update(Queued(queue.all[-1].id, message, False, 3, Failure.NOT_TAKEN))
    store.close()
    console.open()
    phone.goto("/r/main")
    shown = phone.locator(".said.queued")
    expect(shown).to_have_text(["Set asidethe <b>first</b>", "Set asidethe second"])

    phone.get_by_role("button", name="Send again").first.tap()
    console.wait_to_see("you: the <b>first</b>")
    expect(shown).to_have_count(1)
    phone.get_by_role("button", name="Discard").tap()

    expect(shown).to_have_count(0)
    until(lambda: console.notices() == [])
    assert "the second" not in console.screen()
