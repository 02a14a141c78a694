"""Split a conversation into blocks. Joined, the blocks are the text again."""

import itertools
import re
from typing import Literal

import msgspec

from nezuban_memory.errors import BadInputError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.limits import CONVERSATION
from nezuban_memory.prompts.templates import load_templates
from nezuban_memory.pruning.speakers import message_starts

Method = Literal["speakers", "rules", "paragraphs"]

METHODS: tuple[Method, ...] = ("speakers", "rules", "paragraphs")

_RULE = re.compile(r"^[ \t]{0,3}-{3,}[ \t]*\r?\n", re.MULTILINE)
_WORD = re.compile(r"[^\s-]")
_BUNDLE = 600
# Where a long stretch may be parted, best first: a blank line, a line's end, a sentence's end.
_JOINTS = (r"\n(?:[ \t\u3000\r]*+\n)+", r"\n", r"[。！？]|[.!?] ")


class Split(msgspec.Struct, frozen=True):
    """The blocks in order, and how they were found."""

    method: Method
    blocks: list[str]


def split_talk(text: str, method: Method | None = None) -> Split:
    """At two or more speakers' labels or marks, else at `---`, else into bundles of paragraphs."""
    if not text.strip():
        raise BadInputError("cannot prune an empty conversation. Paste one, or name a file.").coded(
            "prune_empty", field="text"
        )
    CONVERSATION.check(len(text.encode(errors="replace")), "prune this text")
    if method in {None, "speakers"}:
        starts = message_starts(text)
        if method or len(starts) > 1:
            return Split("speakers", _cut(text, starts))
    if method in {None, "rules"}:
        blocks = _cut(text, [found.end() for found in _RULE.finditer(text)])
        if method or len(blocks) > 1:
            return Split("rules", blocks)
    bundles = [""]
    for piece in _pieces(text, _JOINTS):
        if bundles[-1] and len(bundles[-1]) + len(piece) > _BUNDLE:
            bundles.append("")
        bundles[-1] += piece
    return Split("paragraphs", bundles)


def split_session(folder: MemoryFolder, session: str, method: Method | None = None) -> Split:
    """An archived session, a block for each message. `latest` is that of the newest turn."""
    from nezuban_memory.archive.recall import recall, recent_turns
    from nezuban_memory.archive.scope import Scope

    if session == "latest":
        session = next((turn.session for turn in recent_turns(folder, 1)), session)
    words = load_templates(folder)
    try:
        turns = recall(folder, Scope(session), level="l2", budget=1 << 60).turns
    except BadInputError as error:
        error.coded("prune_session", field="session")
        raise
    blocks = [
        f"{words.say(message.role)}: {message.text.strip()}\n\n"
        for turn in turns
        for message in turn.messages
    ]
    if not blocks:
        raise BadInputError(
            f'cannot prune session "{session}": it has no words. Choose another.'
        ).coded("prune_session", field="session")
    if method in {None, "speakers"}:
        return Split("speakers", blocks)
    return split_talk("".join(blocks), method)


def _cut(text: str, places: list[int]) -> list[str]:
    """A piece with nothing to read joins its neighbour."""
    pieces = itertools.pairwise([0, *places, len(text)])
    worded = [start for start, end in pieces if _WORD.search(text, start, end)]
    return [text[start:end] for start, end in itertools.pairwise([0, *worded[1:], len(text)])]


def _pieces(text: str, joints: tuple[str, ...]) -> list[str]:
    if not joints or len(text) <= _BUNDLE * (1 if joints is _JOINTS else 2):
        return [text]
    parts = _cut(text, [found.end() for found in re.finditer(joints[0], text)])
    return [piece for part in parts for piece in _pieces(part, joints[1:])]
