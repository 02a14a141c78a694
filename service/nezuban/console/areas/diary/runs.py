"""Runs `nezuban distill` for the Distill button. Its process outlasts the console's."""

import threading
from datetime import UTC, datetime

from nezuban.distilling import run_distill
from nezuban.errors import EXPECTED
from nezuban.home import Home
from nezuban_memory.distillation.progress import Progress


class Runs:
    """A run keeps its own progress. This covers the moments before it can: its start, or death."""

    def __init__(self) -> None:
        self._threads: dict[str, threading.Thread] = {}
        self._errors: dict[str, tuple[datetime, Exception]] = {}
        self._lock = threading.Lock()

    def start(self, home: Home, name: str) -> None:
        with self._lock:
            if not self.is_alive(name):
                self._errors.pop(name, None)
                thread = threading.Thread(target=self._run, args=(home, name), daemon=True)
                self._threads[name] = thread
                thread.start()

    def is_alive(self, name: str) -> bool:
        return name in self._threads and self._threads[name].is_alive()

    def error(self, name: str, latest: Progress | None) -> Exception | None:
        """Why the button's run failed, unless a run has begun since and can speak for itself."""
        if name not in self._errors:
            return None
        began, error = self._errors[name]
        return None if latest and latest.started >= began else error

    def _run(self, home: Home, name: str) -> None:
        began = datetime.now(UTC)
        try:
            run_distill(home, name)
        except EXPECTED as error:
            self._errors[name] = began, error
