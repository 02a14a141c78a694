"""The stand-in's terminal: a conversation, an input box and a footer."""

import argparse
import codecs
import os
import re
import select
import shutil
import signal
import sys
import time
import tty
from pathlib import Path

from wcwidth import wcwidth

from nezuban_supervisor.stand_in.mind import API_ERROR, Mind
from nezuban_supervisor.stand_in.session import Session

_KEY = re.compile(
    r"\x1b\[200~(.*?)\x1b\[201~|\x1b\[(?!200~)[0-9;]*[@-~]|[^\x1b]|\x1b(?!\[)", re.DOTALL
)
_CHOICES = ("Yes", "No")


def _wrap(text: str, width: int) -> list[str]:
    rows = []
    for line in text.expandtabs(4).split("\n"):
        row, used = "", 0
        for char in line:
            if used + wcwidth(char) > width:
                rows.append(row)
                row, used = "", 0
            row, used = row + char, used + wcwidth(char)
        rows.append(row)
    return rows


class StandIn:
    """The whole program."""

    def __init__(self, settings: Path | None, resume: str | None) -> None:
        self._settings = settings
        self._draft = ""
        self._choice: int | None = None
        self._command = ""  # that its dialog asks about
        self._turn: tuple[str, float] | None = None
        self._begin("resume" if resume else "startup", resume)

    def _begin(self, source: str, identifier: str | None = None) -> None:
        self._session = Session(self._settings, source, identifier)
        self._mind = Mind(self._session.briefing)
        self._said = ["A stand-in agent, with no model behind it."]

    def run(self) -> None:
        tty.setraw(0)
        sys.stdout.write("\x1b[?2004h")
        resized, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake)
        signal.signal(signal.SIGWINCH, lambda *_: None)
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        pending = ""
        while True:
            self._draw()
            wait = max(0, self._turn[1] - time.monotonic()) if self._turn else None
            ready = select.select([0, resized], [], [], wait)[0]
            if resized in ready:
                os.read(resized, 64)
            if 0 in ready:
                if not (data := os.read(0, 65536)):
                    return
                pending += decoder.decode(data)
                while key := _KEY.match(pending):
                    pending = pending[key.end() :]
                    self._press(key)
            if self._turn and time.monotonic() >= self._turn[1]:
                self._finish(self._turn[0])

    def _press(self, key: re.Match[str]) -> None:
        if self._choice is not None:
            self._choose(key[0], self._choice)
        elif key[1] is not None:
            self._draft += key[1].replace("\r", "\n")
        elif key[0] == "\r" and self._draft.strip() and not self._turn:
            prompt, self._draft = self._draft, ""
            self._submit(prompt)
        elif key[0] == "\x1b" and self._turn:
            self._session.record("user", "[Request interrupted by user]")
            self._said.append("Interrupted.")
            self._turn = None
        elif key[0] == "\x7f":
            self._draft = self._draft[:-1]
        elif key[0] == "\x15":
            self._draft = self._draft[: self._draft.rfind("\n") + 1]
        elif key[0] == "\x03":
            sys.exit(0)
        elif key[0].isprintable():
            self._draft += key[0]

    def _choose(self, key: str, marked: int) -> None:
        if key in {"\x1b[A", "\x1b[B"}:
            self._choice = 1 - marked
        elif key in {"1", "2", "\r"}:
            chosen = int(key) - 1 if key.isdigit() else marked
            self._said.append(f"You chose {_CHOICES[chosen]}.")
            self._choice = None

    def _submit(self, prompt: str) -> None:
        if prompt.rstrip() == "/clear":
            self._begin("clear")
        elif prompt.split(maxsplit=1)[0] == "/ask":
            self._choice, self._command = 0, prompt.strip().removeprefix("/ask").strip()
            if self._command:
                asked = {"command": self._command}
                self._session.hook("PermissionRequest", tool_name="Bash", tool_input=asked)
        elif prompt.startswith("/"):
            self._said += [f"you: {prompt}", self._mind.obey(prompt)]
        else:
            self._said.append(f"you: {prompt}")
            self._session.hook("UserPromptSubmit", prompt=prompt)
            self._session.record("user", prompt)
            self._turn = (prompt, time.monotonic() + self._mind.seconds)

    def _finish(self, prompt: str) -> None:
        reply = self._mind.answer(prompt)
        failed = reply == API_ERROR
        self._session.record("assistant", reply, tokens=self._mind.tokens, isApiErrorMessage=failed)
        self._session.hook("StopFailure" if failed else "Stop", last_assistant_message=reply)
        self._said.append(reply)
        self._turn = None

    def _draw(self) -> None:
        width, height = shutil.get_terminal_size()
        first, *rest = _wrap(self._draft, width - 4)
        footer = "working (esc to interrupt)" if self._turn else "stand-in agent"
        rows = [row for text in self._said[-height:] for row in _wrap(text, width - 1)]
        if self._choice is None:
            rows += ["─" * width, f"> {first}", *(f"  {row}" for row in rest), "─" * width, footer]
        else:
            command = _wrap(f"Bash command\n{self._command}", width - 4) if self._command else []
            rows += ["─" * width, *(f"   {row}" for row in command), " May the stand-in go on?"]
            rows += [f" {' ❯'[n == self._choice]} {n + 1}. {c}" for n, c in enumerate(_CHOICES)]
        sys.stdout.write(
            "\x1b[H" + "".join(f"\x1b[2K{row}\r\n" for row in rows[-height:])[:-2] + "\x1b[J"
        )
        sys.stdout.flush()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--settings", type=Path)
    parser.add_argument("--resume")
    options = parser.parse_known_args()[0]
    StandIn(options.settings, options.resume).run()
