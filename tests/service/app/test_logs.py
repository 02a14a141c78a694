"""Reading and following the daemon's log."""

import json

from nezuban.app.logs import LogReader
from nezuban.home import Home


def lines(*events, resident="main"):
    return "".join(f"{json.dumps({'event': event, 'resident': resident})}\n" for event in events)


def events(entries):
    return [entry["event"] for entry in entries]


def test_one_residents_entries_are_read_once_across_half_lines_and_a_rotation(tmp_path):
    home = Home(tmp_path)
    home.logs.mkdir()
    home.log.with_suffix(".jsonl.1").write_text(lines(1, 2))
    whole = lines(3) + lines(0, resident="other") + "cut short\n" + lines(4)
    home.log.write_text(whole[:-5])
    log = LogReader(home, "main")

    assert events(log.last(2)) == [2, 3]
    home.log.write_text(whole)
    assert events(log.new()) == [4]
    assert log.new() == []
    home.log.write_text(lines(5))
    assert events(log.new()) == [5]
