"""Which of the agent's requests a dialog is about, and when it is another dialog."""

import pytest

from nezuban.activity.account import Activity
from nezuban.activity.dialogs import ask_shown, dialog_of, still_asked
from nezuban.activity.transitions import answered_dialog
from nezuban_supervisor.drivers.asks import Ask, AskKind
from nezuban_supervisor.screen.menu import Menu


def command(text, at=0):
    return Ask(kind=AskKind.COMMAND, text=text, cue="Bash command", at=at)


def edit(path, new):
    return Ask(kind=AskKind.EDIT, text=path, edit=("old", new))


def showing(*rows, cut=False):
    return Menu(body=("Bash command", *rows, "Do you want to proceed?"), cut=cut)


LONG = "\n".join(f"echo {number}" for number in range(50))
QUOTING = "cat <<END\n$ touch a\nEND\nrm -r build"
PLAN = Ask(kind=AskKind.PLAN, text="1. **Read** file a", cue="Would you like to proceed")
EDITING = Menu(body=("Edit file", "1 -old", "1 +a", "Do you want to make this edit to notes.md?"))


@pytest.mark.parametrize(
    ("menu", "asks", "expected"),
    [
        (showing("ls -l"), [command("ls -l"), command("pwd")], 0),
        (showing("$ git push --for", "ce"), [command("git push --force")], 0),
        (showing("ls; rm -r build"), [command("ls")], None),
        (showing("ls", "rm -r build"), [command("ls\nrm -r build"), command("ls")], 0),
        (showing(*LONG.split("\n")[30:], cut=True), [command(LONG), command("pwd")], 0),
        (showing(*LONG.split("\n")[30:], cut=True), [command(LONG), command(f"x;{LONG}")], None),
        (showing(*LONG.split("\n")[30:]), [command(LONG)], None),
        (showing(*QUOTING.split("\n")), [command("touch a"), command(QUOTING)], 1),
        (showing("touch a", "rm \ufffd"), [command("touch a"), command("touch a\nrm \x01")], None),
        (Menu(body=("Tool use", "ls", "Do you want to proceed?")), [command("ls")], None),
        (Menu(body=("Read file", "Do you want to proceed?")), [PLAN], None),
        (Menu(body=("Ready?", "1. Read file a", "Would you like to proceed?")), [PLAN], 0),
        (EDITING, [edit("/a/notes.md", "a"), edit("/a/plan.md", "a")], 0),
        (EDITING, [edit("/a/notes.md", "a"), edit("/b/notes.md", "a")], None),
        (EDITING, [edit("/a/other-notes.md", "a")], None),
    ],
)
def test_a_request_is_shown_only_if_the_screen_is_about_it(menu, asks, expected):
    assert ask_shown(menu, asks) == (None if expected is None else asks[expected])


def test_the_id_holds_through_a_resize_and_changes_for_a_twin():
    def identify(menu, *asks, activity=Activity(), run="one"):  # noqa: B008 - it is frozen
        return dialog_of(run, activity, asks, menu).id

    whole, ask = showing(*LONG.split("\n")), command(LONG)
    first = identify(whole, ask)

    assert identify(showing(*LONG.split("\n")[30:], cut=True), ask) == first
    assert identify(whole, ask, command(LONG, at=1)) != first
    assert identify(whole, ask, activity=answered_dialog(Activity())) != first
    assert identify(whole, ask, run="two") != first


def test_an_ask_is_dropped_once_its_dialog_has_gone_or_never_came():
    shown, unasked, coming = command("ls", at=99), command("pwd", at=1), command("make", at=99)
    asks = [shown, unasked, coming]

    def after(*rows):
        return still_asked(asks, shown, dialog_of("", Activity(), asks, showing(*rows)), 100)

    assert still_asked(asks, shown, None, 100) == [coming]
    assert after("make") == [unasked, coming]
    assert after("ls") == after("half a frame") == asks


def test_the_gist_is_masked_even_where_the_screen_wraps_a_secret():
    text = "deploy --password hunter2hunter2\n  --now"
    gist = dialog_of("", Activity(), [command(text)], showing(*text.split("\n"))).gist
    assert gist == "deploy --password (masked) --now"

    wrapped = showing("curl https://example.com/?t=ghp_A1b2C3d4E5f", "6G7h8I9j0K1l2M3n4O5p6Q7r8")
    assert "6G7h8" not in dialog_of("", Activity(), [], wrapped).gist
