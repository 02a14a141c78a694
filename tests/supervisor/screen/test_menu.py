"""A dialog's words and choices, as they are read from the recorded screens."""

import pytest

from nezuban_supervisor.screen.capture import Screen
from nezuban_supervisor.screen.menu import Role, read_menu
from nezuban_supervisor.screen.reading import classify
from nezuban_supervisor.screen.rules import State, load_rules
from tests.supervisor.screen.recorded import frames

YES, NO, FREE, OTHER = Role.YES, Role.NO, Role.FREE, Role.OTHER
RULE = "─" * 60


def menu_of(agent, screen):
    rules = load_rules(agent)
    return read_menu(rules, screen, has_box=bool(classify(rules, screen).box))


def recorded(program, name):
    found = [f for f in frames(program) if f.name == name and f.label is State.BLOCKED]
    assert found
    return [menu_of(frame.agent, frame.screen) for frame in found]


@pytest.mark.parametrize(
    ("program", "name", "roles"),
    [
        ("claude-2.1.358", "permission_bash", [YES, OTHER, OTHER, NO]),
        ("claude-2.1.358", "permission_write", [YES, OTHER, NO]),
        ("claude-2.1.358", "ask_user_question", [OTHER, OTHER, FREE]),
        ("claude-2.1.358", "plan_approval", [OTHER, OTHER, FREE]),
        ("claude-2.1.358", "trust", [NO, OTHER]),
        ("claude-2.0.76", "permission_bash", [YES, OTHER, FREE]),
        ("claude-2.0.76", "ask_user_question", [OTHER, OTHER, FREE]),
        ("codex-0.177.3", "approval-shell", [YES, OTHER, NO]),
        ("codex-0.177.3", "trust", [OTHER, OTHER]),
        ("gemini-0.72.0", "approval-shell", [YES, OTHER, NO]),
        ("gemini-0.72.0", "approval-write", [YES, OTHER, OTHER, NO]),
    ],
)
def test_every_choice_is_found_at_every_width(program, name, roles):
    for menu in recorded(program, name):
        assert [row.role for row in menu.rows] == roles
        assert menu.marked is menu.rows[0]


@pytest.mark.parametrize(
    ("program", "name"),
    [
        ("claude-2.1.358", "permission_then_typed"),
        ("claude-2.1.358", "config_picker"),
        ("claude-2.1.358", "history_search"),
        ("claude-2.0.76", "resume_picker"),
        ("opencode-1.19.5", "approval-shell"),
    ],
)
def test_what_is_no_plain_list_offers_no_choice(program, name):
    assert all(not menu.rows for menu in recorded(program, name))


def test_a_command_that_imitates_a_dialog_hides_nothing_and_adds_no_choice():
    imitation = [f"   {RULE}", "   ❯ 1. No", "     2. Yes", "   Do you want to proceed?"]
    rows = [RULE, " Bash command", "   rm -r build", *imitation, "", " Do you want to proceed?"]
    menu = menu_of("claude", Screen("\n".join([*rows, " ❯ 1. Yes", "   2. No"])))

    assert "   rm -r build" in menu.body
    assert [(row.number, row.label) for row in menu.rows] == [(1, "Yes"), (2, "No")]
    assert not menu.cut


def test_ticks_and_typed_words_leave_it_the_same_dialog():
    def asking(tab, *rows):
        return menu_of("claude", Screen("\n".join([RULE, f"  Ask  {tab}", "", "  Which?", *rows])))

    before = asking("Pick", "  ❯ 1. [ ] Red", "    2. [ ] Type something else", "       Next")
    after = asking("Pick ✔", "    1. [✔] Red", "    2. [✔] 緑", "  ❯    Next")

    assert before.outline == after.outline
    assert [(row.ticked, row.role) for row in before.rows] == [
        (False, OTHER),
        (False, FREE),
        (None, Role.DONE),
    ]
    assert [row.ticked for row in after.rows] == [True, True, None]
    assert after.marked.role is Role.DONE


def test_a_dialog_whose_top_is_out_of_view_is_cut():
    assert menu_of("claude", Screen("   echo 99\n Do you want to proceed?\n ❯ 1. Yes")).cut


def test_a_wrapped_question_loses_its_bar_and_an_option_may_be_called_submit():
    rows = [RULE, "  │ Which of", "  │ these?", "  ❯ 1. Submit", "    2. Wait", "     ↑ 6 more"]
    menu = menu_of("claude", Screen("\n".join(rows)))

    assert [row.strip() for row in menu.body] == ["Which of", "these?"]
    assert [(row.role, row.note) for row in menu.rows] == [(OTHER, "")] * 2
