import pytest
from wcwidth import wcswidth

from nezuban.cli.wrapping import wrap

ENGLISH = "! main asks a question. Run `nezuban attach main`, answer, and leave with Ctrl-B d."
JAPANESE = "! main が質問しています。`nezuban attach main` を実行し、Ctrl-B d で抜けます。"


@pytest.mark.parametrize("text", [ENGLISH, JAPANESE])
def test_lines_fit_and_what_is_to_be_typed_stays_whole(text):
    for columns in range(24, 80):
        shown = wrap(text, columns)

        assert max(map(wcswidth, shown.split("\n"))) <= columns
        assert "".join(shown.split()) == "".join(text.split())
        assert "`nezuban attach main`" in shown
        assert "Ctrl-B d" in shown
        assert not {line[0] for line in shown.split("\n")} & set("、。,. ")


def test_a_long_path_and_the_lines_that_were_given_are_kept():
    text = f"\n  /{'long' * 20}/メモ/a.md\nan odd ` mark"

    assert wrap(text, 30) == text
