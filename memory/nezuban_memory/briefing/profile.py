"""The profile's part of a briefing."""

from collections.abc import Sequence

from nezuban_memory.budget import units
from nezuban_memory.distillation.profile import profile_text, read_profile
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.fence import disarm, fence
from nezuban_memory.prompts.templates import Templates


def profile_part(
    folder: MemoryFolder, words: Templates, room: int, *, rules: Sequence[str] = ()
) -> str:
    """Empty if nothing is known. One that is over `room` loses its end, and says so.

    `rules` are the texts of the rules that the briefing already holds.
    """
    text = disarm(profile_text(read_profile(folder), words))
    kept = text[:room]
    kept = kept[: len(kept) - max(0, units(kept) - room)]
    parts = [words.say("profile_intro"), fence(kept)]
    if kept != text:
        command = folder.command_line("profile show")
        parts.append(words.say("cut", count=len(text) - len(kept), command=command))
    return "\n".join(parts) if text else ""
