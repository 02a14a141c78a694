"""Which of the agent's requests a dialog is about, and when it is another dialog."""

import pytest

from nezuban.activity.account import Activity
from nezuban.activity.dialogs import ask_shown, dialog_of
from nezuban.activity.transitions import answered_dialog
from nezuban_supervisor.drivers.asks import Ask, AskKind
from nezuban_supervisor.drivers.signals import Signals
from nezuban_supervisor.screen.menu import Menu


def command(text):
    return Ask(kind=AskKind.COMMAND, text=text)


def edit(path, new):
    return Ask(kind=AskKind.EDIT, text=path, edit=("old", new))


def showing(*rows, cut=False):
    return Menu(body=("Bash command", *rows, "Do you want to proceed?"), cut=cut)


LONG = "\n".join(f"echo {number}" for number in range(50))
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
        (EDITING, [edit("/a/notes.md", "a"), edit("/a/plan.md", "a")], 0),
        (EDITING, [edit("/a/notes.md", "a"), edit("/b/notes.md", "a")], None),
        (EDITING, [edit("/a/other-notes.md", "a")], None),
    ],
)
def test_a_request_is_shown_only_if_the_screen_is_about_it(menu, asks, expected):
    assert ask_shown(menu, asks) == (None if expected is None else asks[expected])


def test_the_id_holds_when_a_signal_comes_late_and_changes_for_a_twin():
    def identify(*asks, activity=Activity(), run="one"):  # noqa: B008 - it is frozen
        signals = Signals(asks=list(asks), prompts=len(asks), moved_at=len(asks))
        return dialog_of(run, activity, signals, showing("ls")).id

    first = identify()

    assert identify(command("ls")) == first
    assert identify(command("ls"), command("ls")) != first
    assert identify(activity=answered_dialog(Activity())) != first
    assert identify(run="two") != first


def test_the_gist_is_the_masked_command():
    text = "deploy --password hunter2hunter2\n  --now"
    dialog = dialog_of("one", Activity(), Signals(asks=[command(text)]), showing(*text.split("\n")))

    assert dialog.gist.startswith("deploy --password ")
    assert dialog.gist.endswith(" --now")
    assert "hunter2" not in dialog.gist
