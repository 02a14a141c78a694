from nezuban_supervisor.drivers.signals import Signals
from nezuban_supervisor.rollover.events import Turn


def test_a_hook_alone_does_not_prove_that_a_turn_took_the_prompt():
    signals = Signals()
    signals.prompted("a heron", 1, ours=False, by_hook=True)
    assert not signals.receipt_for("a heron").taken

    assert signals.confirm('<pasted_content id="a">a heron</pasted_content>', by_hook=False)

    assert signals.receipt_for("a heron ").taken
    assert (signals.prompts, signals.turns) == (1, 1)


def test_neither_an_earlier_prompt_nor_other_words_are_a_receipt():
    signals = Signals()
    signals.prompted("yes", 1, ours=False)
    signals.prompted("no", 2, ours=False)

    assert signals.receipt_for("yes", after=1) is None
    assert not signals.confirm("yes", by_hook=False)


def test_a_rejected_prompt_is_not_taken_when_the_turn_ends():
    signals = Signals()
    signals.prompted("a heron", 1, ours=False, by_hook=True)

    signals.rejected()
    signals.ended(Turn.DONE)

    assert not signals.receipt_for("a heron").taken
