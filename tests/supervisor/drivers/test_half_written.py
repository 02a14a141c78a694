from nezuban_supervisor.drivers.signals import Signals
from nezuban_supervisor.drivers.spool import spooled


def test_an_event_that_is_half_written_is_read_once_it_is_whole(tmp_path):
    signals = Signals()
    (tmp_path / "1").write_text('{"hook_event_name": "St')
    assert list(spooled(tmp_path, signals)) == []

    (tmp_path / "1").write_text('{"hook_event_name": "Stop"}')
    assert [event for event, _ in spooled(tmp_path, signals)] == [{"hook_event_name": "Stop"}]
