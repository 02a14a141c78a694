"""The delivery benchmark's judge finds each planted fault, and forgives only what it says."""

import pytest

from benchmarks.delivery.judge import Attempt, Outcome, judge, passes
from benchmarks.delivery.sameness import Forgiven, differences
from benchmarks.delivery.turns import Turn, turn_of
from benchmarks.messages import FILE_CONTENT, Message


def sent(text, *arrived, refusal=None):
    turns = tuple(turn if isinstance(turn, Turn) else Turn(turn) for turn in arrived)
    return Attempt(Message(1, "planted", text), refusal, turns)


def refused(text, *arrived):
    return sent(text, *arrived, refusal="cannot send")


PLANTS = [
    ([sent("y", "y"), sent("y", "y")], [Outcome.INTACT, Outcome.INTACT]),
    ([refused("kiln"), sent("glaze", "glaze")], [Outcome.REFUSED, Outcome.INTACT]),
    ([sent("on :80")], [Outcome.LOST]),
    ([sent("kiln", "kiln", "kiln")], [Outcome.DOUBLED]),
    ([sent("kiln", "kiln"), sent("glaze", "kiln", "glaze")], [Outcome.DOUBLED, Outcome.INTACT]),
    ([sent("on :100", "on 💯")], [Outcome.CHANGED]),
    ([sent("one\ntwo", "one", "two")], [Outcome.CHANGED]),
    ([sent("kiln", "kiln", "something else")], [Outcome.CHANGED]),
    ([sent("@a.txt", Turn("@a.txt", attached=True))], [Outcome.ATTACHED]),
    ([refused("kiln", "kiln")], [Outcome.REFUSED_BUT_ARRIVED]),
    ([refused("kiln"), sent("glaze", "kiln")], [Outcome.REFUSED_BUT_ARRIVED, Outcome.LOST]),
    (
        [refused("kiln"), sent("glaze", "kilnglaze")],
        [Outcome.REFUSED_BUT_ARRIVED, Outcome.CHANGED],
    ),
]


@pytest.mark.parametrize(("attempts", "outcomes"), PLANTS)
def test_the_judge_names_what_was_planted(attempts, outcomes):
    assert [verdict.outcome for verdict in judge(attempts)] == outcomes


def test_every_outcome_is_planted():
    assert {outcome for _, outcomes in PLANTS for outcome in outcomes} == set(Outcome)


def test_a_run_fails_on_one_fault_or_on_over_one_refusal_in_a_hundred():
    good = [sent("kiln", "kiln")] * 198

    assert passes(judge([*good, refused("a"), refused("b")]))
    assert not passes(judge([*good[1:], refused("a"), refused("b"), refused("c")]))
    assert not passes(judge([*good, sent("lost")]))


@pytest.mark.parametrize(
    ("text", "arrived", "kinds"),
    [
        ("a\t@b \\@c 👍🏽", "a\t@b \\@c 👍🏽", []),
        ("\n　kiln\\", "kiln\\ ", [Forgiven.ENDS]),
        ("!ls", "\\!ls", [Forgiven.COMMAND]),
        ("ki\u200bln", "kiln", [Forgiven.INVISIBLE]),
        ("exit", "\\exit", [Forgiven.COMMAND]),
        ("@a と。@b", "\\@a と。\\@b", [Forgiven.MENTION]),
        ("a\n\t\tb \tc", "a\n        b     c", [Forgiven.TABS]),
        ("か\u3099", "が", [Forgiven.NORMALISED]),
        ("a\nb", '<pasted_content id="1">\na\nb\n</pasted_content id="1">', [Forgiven.WRAPPER]),
        (" /a\tb", "\\/a    b", [Forgiven.ENDS, Forgiven.COMMAND, Forgiven.TABS]),
    ],
)
def test_each_forgiven_difference_is_named(text, arrived, kinds):
    assert differences(text, arrived) == set(kinds)


@pytest.mark.parametrize(
    ("text", "arrived"),
    [
        ("good 👍🏽", "good 👍"),
        ("❤\ufe0f", "❤"),
        ("👩\u200d🚀", "👩🚀"),
        ("a\u00a0b", "a b"),
        ("a　b", "a b"),
        ("ﾃﾞｰﾀ", "データ"),
        ("a\n\nb", "a\nb"),
        ("a\n  b", "a\nb"),
        ("a\tb", "ab"),
        ("a b", "a  b"),
        ("kiln", "\\kiln"),
        ("exit now", "\\exit now"),
        ("!ls", "\\\\!ls"),
        ("!ls", "ls"),
        ("@a", "\\\\@a"),
        ("(@a)", "( @a)"),
        ("kiln\\", "kiln"),
        ("kiln", "kiln."),
        ("a\nb", 'x<pasted_content id="1">\na\nb\n</pasted_content id="1">'),
    ],
)
def test_any_other_difference_is_a_change(text, arrived):
    assert differences(text, arrived) is None


@pytest.mark.parametrize(
    ("history", "parts", "model", "image"),
    [
        ("messages", "content", "assistant", {"type": "image"}),
        ("input", "content", "assistant", {"type": "input_image"}),
        ("contents", "parts", "model", {"inlineData": {}}),
    ],
)
def test_a_turn_is_what_follows_the_last_reply(history, parts, model, image):
    def turn(*new):
        earlier = [{"role": "user", parts: [{"text": FILE_CONTENT}, image]}, {"role": model}]
        return turn_of({history: [*earlier, {"role": "user", parts: list(new)}]})

    words = {"text": "kiln"}
    assert turn({"text": "<system-reminder>a hint"}, words) == Turn("kiln")
    assert turn({"text": f"<session_context>src/{FILE_CONTENT}"}, words) == Turn("kiln")
    assert turn({"text": "left over"}, words) == Turn("left over\nkiln")
    assert turn({"text": f"<system-reminder>{FILE_CONTENT}"}, words) == Turn("kiln", attached=True)
    assert turn(image, words) == Turn("kiln", attached=True)
