"""A run's file, which is flat as in 0.1.0."""

import importlib
import json

from nezuban.activity.account import Activity, TurnRecord
from nezuban.state.run import Run, RunFile
from nezuban_supervisor.drivers.signals import Origin


def test_a_run_comes_back_without_its_last_look_and_its_secrets(tmp_path):
    kept = {"came_up": True, "changes": 2, "history": (TurnRecord(Origin.PERSON, 5),)}
    activity = Activity(**kept, draft="PASSWORD=hunter2hunter2", steady="the whole screen")
    path = tmp_path / "run.json"

    RunFile(path).write(Run(marker="m", agent="demo", started_at=1, activity=activity))

    assert json.loads(path.read_text())["changes"] == 2
    assert "hunter2" not in path.read_text()
    read = RunFile(path).read().activity
    assert read == Activity(**kept, draft=read.draft)


def test_a_program_written_for_0_1_0_still_has_a_flat_run(tmp_path):
    old, path = importlib.import_module("nezuban.resident.run"), tmp_path / "run.json"
    run = old.Run(marker="m", agent="demo", started_at=90, changes=2, spoke_at=90)
    run.draft = "half a thought"

    run.rewind(50)
    old.RunFile(path).write(run)

    assert (run.turns, run.started_at, run.spoke_at) == (2, 50, 50)
    assert old.RunFile(path).read() == run
    assert RunFile(path).read().activity.draft == "half a thought"
