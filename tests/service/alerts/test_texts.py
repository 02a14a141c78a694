import pytest

from nezuban.notice_texts import Kind, wording
from nezuban.wording import JAPANESE_REASONS, REASONS
from nezuban_supervisor.rollover.state import Outcome, Reason, Trigger


@pytest.mark.parametrize("kind", [Kind.UNCONFIRMED, Kind.RESCUED])
@pytest.mark.parametrize(("language", "words"), [("en", REASONS), ("ja", JAPANESE_REASONS)])
def test_every_reason_is_given_by_its_code_and_in_words(kind, language, words):
    for reason in Reason:
        text = wording(kind, language, name="main", reason=reason)

        assert reason in text
        assert words[reason] in text


def test_a_freeze_and_an_outcome_are_put_into_japanese():
    assert "フリーズ" in wording(Kind.RESCUED, "ja", name="main", reason=Trigger.FROZEN)
    assert "保存しました" in wording(Kind.SAVED, "ja", name="main", outcome=Outcome.SAVED)
    assert "ありませんでした" in wording(Kind.SAVED, "ja", name="main", outcome=Outcome.NOTHING)
