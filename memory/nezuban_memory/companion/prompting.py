"""The one request that answers a turn."""

from collections.abc import Sequence
from datetime import date

from nezuban_memory.companion.conversation import Exchange, Mind
from nezuban_memory.distillation.date_lines import day_name
from nezuban_memory.distillation.preferences import Preference
from nezuban_memory.distillation.profile import Profile, profile_text
from nezuban_memory.distillation.prompt_background import background_text
from nezuban_memory.distillation.ways_of_working import ways_text
from nezuban_memory.engines.fitting import FRAME, size
from nezuban_memory.engines.protocol import Said
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.persona import read_persona
from nezuban_memory.prompts.fence import fence
from nezuban_memory.prompts.templates import load_templates


def system_prompt(  # noqa: PLR0913 - one argument for each part
    folder: MemoryFolder,
    profile: Profile,
    mind: Mind,
    preferences: Sequence[Preference],
    *,
    ways: Sequence[str] = (),
    today: date | None = None,
) -> str:
    """What changes least comes first, for engines that cache a prompt's start."""
    words = load_templates(folder)
    persona = read_persona(folder) or words.say("chat_default_persona")
    observed = profile_text(profile, words)
    parts = [
        words.say("chat_rules", name=folder.name),
        f"{words.say('chat_persona')}\n{persona}",
        observed and f"{words.say('profile_intro')}\n{fence(observed)}",
        ways_text(words, ways),
        words.say("chat_today", date=day_name(words, today)) if today else "",
        words.say(f"behaviour_{mind.behaviour}"),
        mind.summary and f"{words.say('chat_summary')}\n{fence(mind.summary)}",
        background_text(words, preferences),
    ]
    return "\n\n".join(filter(None, parts))


def fitting(exchanges: Sequence[Exchange], room: int) -> Sequence[Exchange]:
    """The newest that fit, each whole."""
    for place in reversed(range(len(exchanges))):
        room -= sum(size(message.text) + FRAME for message in exchanges[place].messages)
        if room < 0:
            return exchanges[place + 1 :]
    return exchanges


def dialogue(exchanges: Sequence[Exchange], text: str) -> tuple[Said, ...]:
    """Roles alternate, as some chat templates demand, even after a turn with no reply."""
    earlier = (message for exchange in exchanges for message in exchange.messages)
    spoken = [Said("user" if m.role == "person" else "assistant", m.text) for m in earlier]
    joined: list[Said] = []
    for said in (*spoken, Said("user", text)):
        same = joined and joined[-1].role == said.role
        joined.append(Said(said.role, f"{joined.pop().text}\n\n{said.text}") if same else said)
    return tuple(joined)
