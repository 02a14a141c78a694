"""A short run of the delivery benchmark."""

import pytest

from benchmarks.delivery.judge import Outcome
from benchmarks.delivery.sending import deliver
from benchmarks.messages import KINDS

pytestmark = pytest.mark.agent


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_a_message_of_each_kind_reaches_the_model_once_and_unchanged(agent):
    batches = deliver(agent, seed=1, numbers=range(1, len(KINDS) + 1))
    verdicts = [verdict for batch in batches for verdict in batch.verdicts]

    assert [verdict.attempt.message.kind for verdict in verdicts] == list(KINDS)
    assert [
        (verdict.outcome, verdict.attempt.message, verdict.attempt.refusal, verdict.arrived)
        for verdict in verdicts
        if verdict.outcome is not Outcome.INTACT
    ] == []
