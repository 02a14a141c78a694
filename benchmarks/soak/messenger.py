"""Sends one resident the seed's messages through the daemon, and says what it answered."""

import unicodedata
from itertools import count
from pathlib import Path

from benchmarks.messages import message
from nezuban.control.client import NoDaemonError
from nezuban.errors import NezubanError, RefusedError, UsageError
from tests.support.site import Site


class Messenger:
    """Never sends the same words twice, so the checker can tell a message by its text."""

    def __init__(self, site: Site, name: str, seed: int, work: Path) -> None:
        self._site, self._name = site, name
        self._texts = (message(f"{seed}-{name}", number, work).text for number in count(1))
        self._used: set[str] = set()

    def send(self, *, queue: bool) -> dict[str, object]:
        text, why = self._unused_text(), ""
        try:
            went = self._site.call("send", name=self._name, text=text, command=False, queue=queue)
            answer = "sent" if went else "queued"
        except (RefusedError, UsageError) as error:
            answer, why = "refused", str(error)
        except NezubanError as error:  # such as a daemon that was killed before it answered
            answer, why = "unknown", str(error)
        return {"text": text, "queue": queue, "answer": answer, "why": why}

    def listed(self) -> list[dict]:
        return self._site.call("queue_list", name=self._name)["messages"]

    def queue_is_empty(self) -> bool:
        try:
            return all(entry["state"] != "waiting" for entry in self.listed())
        except NoDaemonError:
            return False

    def _unused_text(self) -> str:
        while True:
            text = next(self._texts)
            words = "".join(unicodedata.normalize("NFC", text).split())
            if words not in self._used:
                self._used.add(words)
                return text
