"""The stratum that nezuban writes itself when the agent could not."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from nezuban_memory.archive.old_erasures import known_erasures
from nezuban_memory.archive.recall import MOST_AUTOMATIC
from nezuban_memory.budget import shorten
from nezuban_memory.files import write_new
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.masking import mask
from nezuban_memory.prompts.catalog import flush_wordings
from nezuban_memory.prompts.marks import BRIEFING_PREFIX, FLUSH_PREFIX
from nezuban_memory.prompts.templates import Templates, load_templates
from nezuban_memory.saving.unsaved import TURN_ROOM, unsaved_turns
from nezuban_memory.strata.files import strata_lock, stratum_files
from nezuban_memory.strata.front_matter import header_lines
from nezuban_memory.strata.sections import HEADINGS
from nezuban_memory.transcripts.records import Kind, digest
from nezuban_memory.transcripts.tail import TailTurn

EMPTY_TAG = "empty"  # of a rescue that found no conversation
_SCREEN_ROOM = 20_000
_QUESTION_ROOM = 1500
_FILES_ROOM = 3000
_WRAPPING = re.compile(r"[\s│┃]")
_ESCAPES = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))|[\0-\x08\x0b-\x1f]"
)


@dataclass(frozen=True)
class Rescue:
    """What is left of an agent. `key` names the occasion; `since` is the last stratum's time.

    `began` is when the agent started, in seconds since the epoch.
    """

    key: str
    reason: str
    since: datetime | None
    sessions: tuple[str, ...]
    transcripts: tuple[Path, ...]
    screen: str
    began: float = 0


def write_rescue(folder: MemoryFolder, rescue: Rescue, now: datetime) -> Path:
    """Write the rescue stratum, or return the one that this key already has."""
    now = now.astimezone(folder.zone)
    ending = f"-rescue-{digest(rescue.key) & 0xFFFFFFFFFF:010x}"
    with strata_lock(folder):
        for path in stratum_files(folder):
            if path.stem.endswith(ending):
                return path
        words = load_templates(folder)
        since = rescue.since.timestamp() if rescue.since else 0
        erasures = known_erasures(folder)
        turns = unsaved_turns(folder, rescue.sessions, rescue.transcripts, since, erasures)
        barred = erasures.may_be_shown(rescue.sessions, rescue.began)
        screen = "" if barred else _screen(folder, rescue.screen, words)
        header = header_lines(
            {
                "saved": now.isoformat(timespec="milliseconds"),
                "title": mask(words.say("rescue_title", reason=rescue.reason)),
                "tags": ["rescue"] if turns or screen else ["rescue", EMPTY_TAG],
                "mark": "rescue",
                "sessions": list(rescue.sessions),
            }
        )
        body = "\n\n".join(_body(folder, rescue, turns, screen, words))
        text = f"---\ndate: {now.date()}\n{header}---\n\n{body}\n"
        return write_new(folder.strata, f"{now:%Y%m%d-%H%M%S}{ending}", ".md", text)


def _body(
    folder: MemoryFolder, rescue: Rescue, turns: list[TailTurn], screen: str, words: Templates
) -> Iterator[str]:
    yield f"## {HEADINGS['standing'][folder.language]}"
    yield mask(words.say("rescue_intro", reason=rescue.reason))
    if rescue.sessions:
        yield words.say("rescue_sessions", sessions=", ".join(rescue.sessions))
    if edited := dict.fromkeys(path for turn in turns for path in turn.edited):
        yield words.say("rescue_edited") + "\n\n" + _quote("\n".join(edited), _FILES_ROOM)
    asked = [turn for turn in turns if not turn.is_automatic]
    if asked and (pending := _pending(asked[-1], words)):
        yield f"## {HEADINGS['questions'][folder.language]}\n\n{pending}"
    yield f"## {HEADINGS['notes'][folder.language]}"
    if screen:
        yield f"{words.say('rescue_screen')}\n\n{_quote(screen, _SCREEN_ROOM)}"
    if turns:
        yield words.say("rescue_turns")
        yield from reversed(list(_newest(folder, turns, words)))
    elif not screen:
        yield words.say("rescue_empty")


def _newest(folder: MemoryFolder, turns: list[TailTurn], words: Templates) -> Iterator[str]:
    room, more = TURN_ROOM, words.say("more_turns", command=folder.command_line("recall"))
    left_out = set([id(turn) for turn in turns if turn.is_automatic][:-MOST_AUTOMATIC])
    for turn in reversed(turns):
        if id(turn) in left_out:
            continue
        when = (
            f" ({datetime.fromtimestamp(turn.time, folder.zone):%m-%d %H:%M})" if turn.time else ""
        )
        text = "\n\n".join(
            f"**{words.say(entry.kind)}**{when if entry is turn.words[0] else ''}\n"
            + _quote(entry.text, TURN_ROOM)
            for entry in turn.words
        )
        if len(text) > room and turn is not turns[-1]:
            yield more
            return
        room -= len(text)
        yield shorten(text, TURN_ROOM)
    if left_out:
        yield more


def _pending(turn: TailTurn, words: Templates) -> str:
    last = turn.words[-1]
    asked = "\n".join(f"{call.name}: {call.text}" for call in turn.waiting.values())
    if last.kind is Kind.AGENT and re.search(r"[?？]\W*$", last.text[-20:]):
        asked = last.text.rstrip().rpartition("\n\n")[2] + "\n" + asked
    parts = []
    if last.kind is Kind.PERSON:
        parts += [words.say("rescue_unanswered"), _quote(last.text, _QUESTION_ROOM)]
    if asked:
        parts += [words.say("rescue_asked"), _quote(asked, _QUESTION_ROOM)]
    return "\n\n".join(parts)


def _quote(text: str, room: int) -> str:
    """Quoted, a heading in the conversation is not taken for one of the stratum's own."""
    return "\n".join(f"> {line}" for line in shorten(mask(text.strip()), room).splitlines())


def _screen(folder: MemoryFolder, screen: str, words: Templates) -> str:
    """The screen without colours, and without our prompts however the terminal wrapped them."""
    text = _ESCAPES.sub("", screen)
    unwrapped = _WRAPPING.sub("", text)
    for prompt in (
        *dict.fromkeys(flush_wordings(words, folder, "\0", crowded=True)),
        BRIEFING_PREFIX + words.say("briefing_pointer", file="\0"),
    ):
        if not all(part in unwrapped for part in _WRAPPING.sub("", prompt).split("\0")):
            continue  # its pattern takes longer to compile than all the rest of a rescue
        letters = (".{0,600}?" if c == "\0" else re.escape(c) for c in "".join(prompt.split()))
        text = re.sub(r"[\s│┃]*+".join(letters), "", text, flags=re.DOTALL)
    lines = (line.rstrip() for line in text.split("\n"))
    kept = (line for line in lines if FLUSH_PREFIX not in line and BRIEFING_PREFIX not in line)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip()
