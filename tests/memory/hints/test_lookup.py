from nezuban_memory.hints.lookup import Context, find_hints
from nezuban_memory.prompts.marks import is_ours

FACT = "The invoice exporter writes Parquet because the auditors load it into DuckDB."
QUESTION = "Why does the invoice exporter write Parquet?"


def test_an_older_turn_comes_once_with_its_id_and_date(folder, talk):
    talk.turn(FACT).turn("run the tests").into(folder)
    hints = find_hints(folder, QUESTION, Context())
    assert is_ours(hints.text)
    assert "t1 2027-01-09" in hints.text
    assert FACT in hints.text
    assert not find_hints(folder, QUESTION, Context(given=frozenset(hints.keys))).text
    assert not find_hints(folder, "run the tests", Context()).text
