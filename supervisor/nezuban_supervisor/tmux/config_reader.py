"""Lists the commands of the person's tmux config, and runs none of them.

tmux could not be left to read it, even on a spare server: it would start their plugins, and
tmux-continuum would then restore their sessions or save over them.
"""

import glob
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from string import Template

Command = list[str]

_TOKEN = re.compile(
    r"""\#[^\n]*|[\n;{}]|(?:'[^'\n]*'|"(?:\\.|[^"\\])*"|\\.|[#$]\{[^\n}]*\}|[^\s;'"\\}])+"""
)
_TEST = re.compile(r"\s*(?:test|\[\[?) +(! +)?-([efrsnz]) +(\S+?)(?: +\]\]?)?\s*")
_ASSIGNMENT = re.compile(r"(\w+)=(.*)")


def read_commands(environment: Mapping[str, str]) -> Iterator[Command]:
    """In the order in which tmux would run them, with those of the files that they source."""
    reader = _Reader(environment)
    folders = (environment.get("XDG_CONFIG_HOME"), reader.home / ".config")
    files = [reader.home / ".tmux.conf", *(Path(f, "tmux", "tmux.conf") for f in folders if f)]
    for path in dict.fromkeys(files):
        yield from reader.read(path)


def split_flags(command: Command, valued: str = "") -> tuple[str, list[str]]:
    """The letters of a command's flags, and its arguments. A `valued` flag takes a word."""
    letters, words = "", command[1:]
    while words and re.fullmatch(r"-[a-zA-Z2]+", words[0]):
        letters += words[0][1:]
        words = words[2 if words[0][-1] in valued else 1 :]
    return letters, words


class _Reader:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self.home = Path(environment.get("HOME") or Path.home())
        self._variables = dict(environment)
        self._open: list[Path] = []

    def read(self, path: Path) -> Iterator[Command]:
        text = ""
        with suppress(OSError, ValueError):
            if path.is_file() and not any(map(path.samefile, self._open)):
                text = path.read_text(encoding="utf-8-sig", errors="replace")
        self._open.append(path)
        yield from self._follow(text)
        self._open.pop()

    def _follow(self, text: str) -> Iterator[Command]:
        conditions = 0  # open %if blocks, which only tmux could decide
        for command in _parse(text):
            name = command[0]
            conditions = max(0, conditions + command.count("%if") - command.count("%endif"))
            if conditions or name.startswith("%if"):
                continue
            if assigned := _ASSIGNMENT.fullmatch(command[-1] if name == "%hidden" else name):
                self._variables[assigned[1]] = self._expand(assigned[2])
            elif name in {"source", "source-file"}:
                yield from self._source(command)
            elif name in {"if", "if-shell"}:
                yield from self._follow(self._branch(command))
            elif name in {"run", "run-shell"} and 'source "$TMUX_CONF_LOCAL"' in command[-1]:
                yield from self.read(Path(f"{self._open[-1]}.local"))  # Oh my tmux!
            else:
                yield [Template(word).safe_substitute(self._variables) for word in command]

    def _source(self, command: Command) -> Iterator[Command]:
        flags, patterns = split_flags(command, "t")
        for pattern in () if "n" in flags else patterns:
            path = self._expand(pattern.replace("#{d:current_file}", str(self._open[-1].parent)))
            for found in sorted(glob.glob(path, root_dir=self.home)):  # noqa: PTH207 - may be absolute
                yield from self.read(self.home / found)

    def _branch(self, command: Command) -> str:
        """Only a test of one file or variable can be decided without running anything."""
        condition, then, otherwise, *_ = *split_flags(command, "t")[1], "", "", ""
        if not (test := _TEST.fullmatch(condition)) or "`" in condition or "$(" in condition:
            return ""
        negated, kind, subject = test[1], test[2], self._expand(test[3].strip("\"'"))
        if kind in "nz":
            holds = bool(re.sub(r"\$\{?\w+\}?", "", subject)) == (kind == "n")
        else:
            holds = os.path.exists(self.home / subject)  # noqa: PTH110 - never raises
        return then if holds != bool(negated) else otherwise

    def _expand(self, word: str) -> str:
        word = f"{self.home}{word[1:]}" if word.startswith("~/") else word
        return Template(word.replace("\0", "")).safe_substitute(self._variables)


def _parse(text: str) -> Iterator[Command]:
    """A block in braces is one word. A line that is invalid spoils no other."""
    text = text.replace("\\\n", "") + "\n"
    command: Command = []
    depth = start = 0
    for token in _TOKEN.finditer(text):
        word = token[0]
        if word == "{":
            depth, start = depth + 1, start if depth else token.end()
        elif word == "}" and depth:
            depth -= 1
            command += [] if depth else [text[start : token.start()]]
        elif depth or word.startswith("#"):
            continue
        elif word not in {"\n", ";"}:
            with suppress(ValueError):
                command.append("".join(shlex.split(word)))
        elif command:
            yield command
            command = []
