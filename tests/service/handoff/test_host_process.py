"""A hook finds its window on an imitation of macOS."""

import os

import psutil

from nezuban.handoff.host_process import host_process
from tests.support.macos import Mac, system_error


def test_a_parent_that_seems_younger_than_its_child_is_still_the_window(monkeypatch):
    Mac(monkeypatch).clock_at_start[os.getppid()] = 86_400  # the clock was then set back
    monkeypatch.setattr(psutil.Process, "name", lambda _: "claude")

    assert host_process().split()[:1] == [str(os.getppid())]


def test_a_name_that_fails_once_is_read_again(monkeypatch):
    faults = [system_error()]

    def name(_):
        if faults:
            raise faults.pop()
        return "claude"

    monkeypatch.setattr(psutil.Process, "name", name)

    assert host_process().split()[:1] == [str(os.getppid())]
