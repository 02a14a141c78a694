import os

import pytest

from nezuban_supervisor.processes import power
from tests.support.engine import ScriptedEngine
from tests.support.macos import PowerTools, ignore_case, pretend_macos


@pytest.fixture
def model():
    with ScriptedEngine() as made:
        yield made


@pytest.fixture
def on_mac(monkeypatch, tmp_path):
    """Imitates a Mac in this process, and gives its scripted pmset and caffeinate."""
    tools = PowerTools(tmp_path / "mac-bin")
    monkeypatch.setenv("PATH", str(tools.folder), prepend=os.pathsep)
    pretend_macos(monkeypatch)
    ignore_case(monkeypatch)
    yield tools
    power.AWAKE.close()
