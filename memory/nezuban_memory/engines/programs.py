"""What the engines that are programs share: one run in an empty folder, read as JSON lines."""

import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from nezuban_memory.budget import one_line
from nezuban_memory.engines.protocol import AttemptError, Request, Stream, too_slow
from nezuban_memory.engines.settings import KEY_PREFIX, EngineSettings
from nezuban_memory.engines.stopping import on_stop
from nezuban_memory.prompts.fence import fence
from nezuban_memory.transcripts.lines import parse_line
from nezuban_memory.transcripts.records import Row

_OF_THE_CALLER = frozenset({"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "TMUX", "TMUX_PANE"})
_EXIT_SECONDS = 5


class ProgramEngine:
    """A subclass gives the command line and a reader of the rows that it prints."""

    def __init__(self, name: str, settings: EngineSettings) -> None:
        self.name = name
        self.settings = settings

    def arguments(self, instructions: Path) -> list[str]:
        raise NotImplementedError

    def prompt(self, request: Request) -> str:
        """A program takes one prompt, so earlier messages stand before it as a record."""
        *earlier, last = request.messages
        record = [fence(said.text, said_by=said.role) for said in earlier]
        return "\n".join([*record, "The message to answer:", last.text])

    def read(self, rows: Iterator[Row]) -> Stream:
        raise NotImplementedError

    def stream(self, request: Request) -> Stream:
        """No text goes into an argument, where `ps` would show it."""
        with (
            tempfile.TemporaryDirectory(prefix="nezuban-engine-") as place,
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as complaints,
        ):
            instructions = Path(place, "instructions.txt")
            instructions.write_text(request.system, encoding="utf-8")
            given.write(self.prompt(request).encode())
            given.seek(0)
            with (
                self._start(instructions, given, complaints) as process,
                on_stop(lambda: os.killpg(process.pid, signal.SIGKILL)),
            ):
                try:
                    yield from self.read(self._rows(process, complaints))
                    with suppress(subprocess.TimeoutExpired):  # it may be saving a renewed login
                        process.wait(_EXIT_SECONDS)
                finally:
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(process.pid, signal.SIGKILL)

    def _start(
        self, instructions: Path, given: IO[bytes], complaints: IO[bytes]
    ) -> subprocess.Popen[bytes]:
        program, *arguments = self.arguments(instructions)
        environment = {
            key: value
            for key, value in os.environ.items()
            if key not in _OF_THE_CALLER and not key.startswith(KEY_PREFIX)
        }
        try:
            return subprocess.Popen(
                [Path(program).expanduser(), *arguments],
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=complaints,
                bufsize=0,
                cwd=instructions.parent,
                env=environment | self.settings.env,
                start_new_session=True,
            )
        except OSError as error:
            raise AttemptError(
                f'{program} cannot be run ({error.strerror}). Install it, or set "command"',
                again=False,
                fault="no_program",
            ) from error

    def _rows(self, process: subprocess.Popen[bytes], complaints: IO[bytes]) -> Iterator[Row]:
        """The reader stops at the last row, so reaching the end here is a failure."""
        deadline = time.monotonic() + self.settings.timeout
        rest = b""
        while process.stdout:
            left = deadline - time.monotonic()
            if left <= 0 or not select.select([process.stdout], [], [], left)[0]:
                raise too_slow(self.settings)
            if not (data := process.stdout.read(1 << 16)):
                break
            *lines, rest = (rest + data).split(b"\n")
            yield from (row for line in lines for row in parse_line(line) or ())
        complaints.seek(0)
        said = complaints.read().decode(errors="replace").strip().splitlines()
        words = next((line for line in said if "error" in line.lower()), "".join(said[-1:]))
        raise self.failure(words or "it ended with no reply")

    def failure(self, words: str) -> AttemptError:
        """The programs retry by themselves, so their failures are final."""
        return AttemptError(
            f"it failed ({one_line(words, 200)}). "
            f"Check that {self.settings.kind} is up to date and logged in",
            again=False,
            fault="program",
        )
