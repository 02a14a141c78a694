"""The generator's promises, on which the benchmark's and the soak's conclusions rest."""

from pathlib import Path

import pytest

from benchmarks import messages
from benchmarks.messages import message
from tests.support.stubs.anthropic import AnthropicStub
from tests.support.stubs.gemini import GeminiStub
from tests.support.stubs.openai import OpenAIStub
from tests.support.stubs.server import NOTE_PATH

WORK = Path("/scratch/work")


def texts(seed, count=200):
    return [message(seed, number, WORK).text for number in range(1, count + 1)]


def test_a_message_depends_on_its_seed_and_number_alone():
    assert message(3, 77, WORK).text == texts(3)[76]
    assert texts(3) != texts(4)


@pytest.mark.parametrize("seed", range(1, 6))
def test_two_hundred_hold_every_mark_at_each_end_and_every_length(seed):
    made = texts(seed)

    assert {text[0] for text in made} >= set(messages.MARKS)
    assert {text[-1] for text in made} >= set(messages.MARKS)
    assert {text.count("\n") + 1 for text in made} >= {1, *messages.LINE_COUNTS}
    assert all(any(emoji in text for text in made) for emoji in messages.EMOJI)


def test_none_is_blank_or_scripts_a_stub():
    stubs = AnthropicStub(), GeminiStub(), OpenAIStub()

    for text in texts(1, 2000):
        assert text.strip()
        assert messages.FILE_CONTENT not in text
        assert not NOTE_PATH.search(text)
        assert not any(stub.has_directive(text) for stub in stubs)
