"""Word the tastes that go with one prompt, as its background."""

from collections.abc import Sequence

from nezuban_memory.distillation.preferences import PER_MESSAGE, Preference, load_preference
from nezuban_memory.distillation.relevance import relevant_tastes
from nezuban_memory.distillation.schema import open_profile, profile_path
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.fence import fence
from nezuban_memory.prompts.marks import BACKGROUND_PREFIX, is_ours
from nezuban_memory.prompts.templates import Templates, load_templates


def background_text(words: Templates, preferences: Sequence[Preference]) -> str:
    lines = "\n".join(f"- {each.text} ({each.intensity})" for each in preferences)
    return f"{words.say('preferences_intro')}\n{fence(lines)}" if preferences else ""


def prompt_background(folder: MemoryFolder, prompt: str) -> str:
    """What an agent's hook adds to a prompt: empty, or marked as nezuban's own."""
    if not prompt.strip() or is_ours(prompt) or not profile_path(folder).exists():
        return ""
    with open_profile(folder) as conn:
        conn.execute("BEGIN")  # one view, whatever is deleted meanwhile
        found = [load_preference(conn, n) for n in relevant_tastes(conn, prompt, PER_MESSAGE)]
    return BACKGROUND_PREFIX + background_text(load_templates(folder), found) if found else ""
