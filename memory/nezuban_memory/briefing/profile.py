"""The profile's part of a briefing."""

from collections.abc import Sequence

from nezuban_memory.budget import units
from nezuban_memory.distillation.duplicates import is_among
from nezuban_memory.distillation.profile import load_profile, profile_text
from nezuban_memory.distillation.schema import open_profile
from nezuban_memory.distillation.ways_of_working import fitting_ways, load_ways, ways_text
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.fence import disarm, fence
from nezuban_memory.prompts.templates import Templates


def profile_part(
    folder: MemoryFolder, words: Templates, room: int, *, rules: Sequence[str] = ()
) -> str:
    """The ways of working, then the corrections and layers. Empty if nothing is known.

    Ways of working take their room first, and up to twice `room`. One that says the same as one
    of `rules`, which the briefing already holds, is left out. The rest keeps at least a third of
    `room`. Whatever is cut is named.
    """
    with open_profile(folder, reading=True) as conn:
        text = disarm(profile_text(load_profile(conn), words))
        ways = [way for way in load_ways(conn) if not is_among(way, rules)]
    lines = fitting_ways(ways, 2 * room)
    parts = [ways_text(words, lines)]
    if left := len(ways) - len(lines):
        command = folder.command_line("preferences list", "--kind", "way", "--limit", "1000")
        parts.append(words.say("profile_more_ways", count=left, command=command))
    if text:
        room = max(room - units("\n".join(lines)), room // 3)
        kept = text[:room]
        kept = kept[: len(kept) - max(0, units(kept) - room)]
        parts.append(fence(kept))
        if kept != text:
            command = folder.command_line("profile show")
            parts.append(words.say("cut", count=len(text) - len(kept), command=command))
    return "\n".join([words.say("profile_intro"), *filter(None, parts)]) if any(parts) else ""
