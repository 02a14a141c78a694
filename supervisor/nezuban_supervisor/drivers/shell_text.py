"""Splits a shell's command string into simple commands, keeping where each word stands."""

import re
import shlex
from collections.abc import Iterator, Mapping
from string import Template
from typing import NamedTuple

_EXPANSION = r"\$\((?>(?:[^()]|\([^()]*\))*)\)|\$\{[^}]*\}|`[^`]*`"
_QUOTED = rf"""'[^']*'|"(?>(?:\\.|{_EXPANSION}|[^"\\])*)\""""
_WORD = rf"""(?>(?:{_QUOTED}|\\.|{_EXPANSION}|[^\s;&|<>()'"\\])+)"""
_TOKEN = re.compile(
    rf"\\\n|\#[^\n]*|(?P<redirection>[\d&]?[<>]+&?) *{_WORD}"
    rf"|(?P<operator>&&|\|\||[;&|()\n])|(?P<word>{_WORD})",
    re.DOTALL,
)


class Word(NamedTuple):
    """One word, as it is written."""

    text: str
    start: int
    end: int

    def value(self, environment: Mapping[str, str]) -> str:
        """What the shell would make of it, as far as that is known without running anything."""
        try:
            value = "".join(shlex.split(self.text))
        except ValueError:
            return self.text
        if "'" in self.text:
            return value
        if re.match(r"(\w+=)?~(/|$)", self.text):
            value = value.replace("~", "${HOME}", 1)
        return Template(value).safe_substitute(environment)


class SimpleCommand(NamedTuple):
    """Words, with the operators on either side of them."""

    words: tuple[Word, ...]
    redirections: tuple[str, ...]
    before: str
    after: str


def simple_commands(text: str) -> Iterator[SimpleCommand]:
    words: list[Word] = []
    redirections: list[str] = []
    before = ""
    for token in _TOKEN.finditer(f"{text}\n\n"):
        if token["word"]:
            words.append(Word(token[0], *token.span()))
        elif token["redirection"]:
            redirections.append(token["redirection"])
        elif token["operator"]:
            if words:
                yield SimpleCommand(tuple(words), tuple(redirections), before, token[0])
                before = token[0]
            words, redirections = [], []
