"""A tap reaches the dialog or the turn that the page showed, and no other."""

import pytest
from playwright.sync_api import expect

from nezuban.console.areas.resident.terminal import rows_of
from nezuban.control.cards import Answer
from nezuban.control.client import DaemonClient
from nezuban.errors import RefusedError
from tests.support.site import stays, until


@pytest.fixture
def daemon(console):
    console.wait_for("idle")
    return DaemonClient(console.home)


def ask(console, command):
    console.talk(f"/ask {command}", command=True, then="blocked")


def running(console):
    return until(lambda: (console.status()["turn"] or {}).get("id"), "a turn")


def test_a_row_with_line_drawing_characters_is_clipped_only_if_it_holds_nothing_else():
    rows = rows_of(f"╭{'─' * 40}╮\n echo {'─' * 20}; rm -r build")
    assert [row.rule for row in rows] == [True, False]


def test_a_card_shows_its_command_as_text_and_words_refuse_it(phone, console, daemon):
    ask(console, f"echo <b>{'─' * 20}</b>; rm -r build")
    phone.goto("/r/main")
    expect(phone.locator(".dialog > pre")).to_have_text(f"echo <b>{'─' * 20}</b>; rm -r build")

    phone.get_by_role("textbox", name="instead").fill("Keep the build.")
    phone.get_by_role("button", name="Allow").tap()
    expect(phone.locator("#toast")).to_contain_text("You both chose and wrote an answer")
    phone.get_by_role("button", name="Answer").tap()

    expect(phone.locator(".said").last).to_have_text("Keep the build.")
    assert "You chose No." in console.screen()


@pytest.mark.parametrize("second", ["rm -r build", "ls"])
def test_a_stale_card_does_not_answer_the_next_dialog(phone, console, daemon, second):
    ask(console, "ls")
    phone.route("**/live", lambda route: route.abort())
    phone.goto("/r/main")
    console.press("2")
    console.wait_for("idle")
    ask(console, second)

    phone.get_by_role("button", name="Allow").tap()

    expect(phone.locator("#toast")).to_contain_text("no longer open")
    card = daemon.card("main")
    assert card.ask.text == second
    daemon.answer("main", card.id, Answer(choices=(card.choices[1].key,)))


def test_words_for_a_dialog_that_closes_meanwhile_are_not_lost(phone, console, daemon):
    ask(console, "ls")
    phone.goto("/r/main")
    phone.get_by_role("textbox", name="instead").fill("半分だけ書いた")
    console.press("1")
    expect(phone.locator(".dialog")).to_have_count(0)
    expect(phone.get_by_text("半分だけ書いた")).to_be_visible()


def test_stop_ends_its_own_turn_and_neither_a_later_one_nor_a_dialog(phone, console, daemon):
    console.talk("/slow 200", command=True)
    console.talk("The first.", then="busy")
    first = running(console)
    phone.goto("/r/main")
    phone.get_by_role("button", name="Stop").tap()
    expect(phone.locator("#doings")).to_have_text("Interrupted")

    console.talk("The second.", then="busy")
    with pytest.raises(RefusedError, match="no longer running"):
        daemon.interrupt("main", first)
    stays(lambda: console.status()["state"] == "busy", 0.5)
    daemon.interrupt("main", second := running(console))

    console.talk("/slow 0", command=True)
    ask(console, "ls")
    for turn in (second, ""):
        with pytest.raises(RefusedError, match="no longer running"):
            daemon.interrupt("main", turn)
    assert console.status()["state"] == "blocked"
    console.press("1")


def test_an_edit_of_a_message_that_has_gone_keeps_the_text(phone, console, daemon):
    ask(console, "ls")
    daemon.send("main", "As it was.", command=False, queue=True)
    phone.goto("/r/main")
    expect(phone.locator(".waits > small")).to_have_text(
        "It will be sent once the dialog is answered."
    )
    phone.get_by_role("link", name="Edit").tap()
    phone.get_by_label("Message").fill("Too late.")
    console.press("1")
    console.wait_to_see("you: As it was.")
    until(lambda: not console.status()["queued"])

    phone.get_by_role("button", name="Save").tap()

    expect(phone.locator("#toast")).to_contain_text("no longer waiting")
    expect(phone.get_by_label("Message")).to_have_value("Too late.")
    phone.reload()
    expect(phone.locator(".orphan samp")).to_have_text("Too late.")
