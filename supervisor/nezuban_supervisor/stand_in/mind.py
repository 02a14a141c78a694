"""What the stand-in answers.

It notes whatever it is told, answers a question from its briefing, and saves when asked.
`/fail` and `/lie` spoil its later flushes, `/slow N` makes its turns last N seconds, and
`/tokens N` sets the context size that it reports. `/ask [COMMAND]` opens a dialog.
"""

import re
from pathlib import Path

API_ERROR = "API Error: the stand-in was told to fail."
_NOTE = re.compile(r"(/.+\.md) ")
_POINTER = re.compile(r"(/.+\.txt) ")


class Mind:
    """One session's memory."""

    def __init__(self, briefing: str) -> None:
        self.seconds = 0.2
        self.tokens = 1000
        self._briefing = briefing
        self._unsaved: list[str] = []
        self._fault = ""

    def obey(self, command: str) -> str:
        match command.split():
            case ["/fail" | "/lie" | "/mend" as fault]:
                self._fault = fault
            case ["/slow", number] if number.isdigit():
                self.seconds = int(number)
            case ["/tokens", number] if number.isdigit():
                self.tokens = int(number)
            case _:
                return "Commands: /fail /lie /mend /slow N /tokens N /ask /clear"
        return "Very well."

    def answer(self, prompt: str) -> str:
        if prompt.startswith("nezuban (flush)") and (note := _NOTE.search(prompt)):
            return self._flush(Path(note[1]))
        if prompt.startswith("nezuban (briefing)"):
            pointer = None if "\n" in prompt else _POINTER.search(prompt)
            self._briefing = Path(pointer[1]).read_text(encoding="utf-8") if pointer else prompt
            return "Ready."
        if prompt.rstrip().endswith(("?", "？")):
            return self._recall(prompt)
        self._unsaved.append(prompt)
        return "Noted."

    def _flush(self, note: Path) -> str:
        if self._fault == "/fail":
            return API_ERROR
        if self._fault == "/lie":
            return "Saved."
        if not self._unsaved:
            return "NOTHING"
        bullets = "".join(f"- {idea}\n" for idea in self._unsaved)
        try:
            note.write_text(f"# Today's talk\n\n## Where things stand\n{bullets}", encoding="utf-8")
        except OSError as error:
            return f"I could not save: {error.strerror}."
        self._unsaved.clear()
        return "Saved."

    def _recall(self, question: str) -> str:
        words = set(re.findall(r"\w{4,}", question.lower()))
        remembered = re.findall(r"<memory[^>]*>(.*?)</memory", self._briefing, re.DOTALL)
        lines = [*self._unsaved, *"\n".join(remembered).split("\n")]
        told = [line for line in lines if not line.rstrip().endswith(("?", "？"))]
        best = max(told, key=lambda line: sum(word in line.lower() for word in words), default="")
        if not any(word in best.lower() for word in words):
            return "I know nothing of that."
        return "I remember: " + re.sub(r"^[-*> ]*(Person\W+)?", "", best)
