"""The prompts that nezuban types into an agent."""

from datetime import datetime
from pathlib import Path

from nezuban_memory.budget import shorten
from nezuban_memory.errors import BadInputError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.masking import mask
from nezuban_memory.prompts.marks import BRIEFING_PREFIX, CARRY_ON_PREFIX, FLUSH_PREFIX, is_ours
from nezuban_memory.prompts.templates import TYPED_LIMIT, Templates, built_in, load_templates

__all__ = ["briefing_as_prompt", "briefing_pointer", "check_prompts", "flush_prompt", "is_ours"]

_HOUR = 3600
_QUOTED = 400  # of a request; the briefing or the session has all of it


def check_prompts(folder: MemoryFolder) -> list[str]:
    """The faults of the resident's prompts.toml. A faulty override is not used."""
    return list(load_templates(folder).faults)


def flush_prompt(folder: MemoryFolder, note: Path, *, crowded: bool = False) -> str:
    """The fullest wording that the path leaves room for. `crowded` asks to merge carried lines."""
    lines = flush_wordings(load_templates(folder), folder, note, crowded=crowded)
    return _typable(next((line for line in lines if len(line) < TYPED_LIMIT), lines[-1]), note)


def flush_wordings(
    words: Templates, folder: MemoryFolder, note: object, *, crowded: bool
) -> list[str]:
    """Each form of the flush prompt, best first. The person's own text is never replaced."""
    if words.texts["flush"] != built_in(folder.language)["flush"]:
        keys = ["flush"]
    else:
        keys = ["flush", "flush_short"] if folder.carry else ["flush_uncarried"]
    endings = [f" {words.say('flush_crowded')}", ""] if crowded else [""]
    return [
        FLUSH_PREFIX + words.say(key, note=note, invitation=invitation).rstrip() + ending
        for ending in endings
        for key in keys
        for invitation in (words.say("flush_invitation"), "")
    ]


def briefing_pointer(folder: MemoryFolder, file: Path) -> str:
    line = BRIEFING_PREFIX + load_templates(folder).say("briefing_pointer", file=file)
    return _typable(line, file)


def briefing_as_prompt(folder: MemoryFolder, briefing: str) -> str:
    return f"{BRIEFING_PREFIX}{load_templates(folder).say('briefing_prompt')}\n\n{briefing}"


def carry_on_prompt(
    folder: MemoryFolder, cause: str, request: str, asked: datetime, age: float
) -> str:
    """One line. `age` is the request's, in seconds."""
    words = load_templates(folder)
    quoted = shorten(" ".join(mask(request).split()), _QUOTED)
    parts = [
        words.say("carry_on", cause=words.say(f"carry_on_{cause}"), time=f"{asked:%m-%d %H:%M}"),
        words.say("carry_on_stale", hours=round(age / _HOUR)) if age >= _HOUR else "",
        words.say("carry_on_request", request=quoted) if quoted else words.say("carry_on_unquoted"),
    ]
    return CARRY_ON_PREFIX + " ".join(" ".join(parts).split())


def _typable(line: str, path: Path) -> str:
    if len(line) >= TYPED_LIMIT or "\n" in line:
        raise BadInputError(
            f"cannot name {path} in one line of under {TYPED_LIMIT} characters: the path is too "
            "long, or holds a newline. Move NEZUBAN_HOME to a shorter path."
        )
    return line
