"""Answers an agent's prompt hook with preferences and hints. It runs on the request's thread."""

from contextlib import suppress

from msgspec import Struct

from nezuban.errors import EXPECTED
from nezuban.resident.snapshot import Snapshot
from nezuban.state.briefing_files import BriefingFiles, Hinted
from nezuban_memory.budget import units
from nezuban_memory.distillation.prompt_background import prompt_background
from nezuban_memory.distillation.schema import profile_path
from nezuban_memory.files import read_text
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.hints.lookup import Context, Hints, find_hints, prepare_hints
from nezuban_memory.transcripts.attached import without_references

_ROOM = 2000
_REMEMBERED = 500  # hints; an older one is long out of the agent's attention
_WARM_UP = "What did we decide about the lighthouse? 灯台のカメラはどう決めた？"


class PromptEvent(Struct, frozen=True):
    """What Claude Code, Codex and Gemini CLI all tell their prompt hooks."""

    prompt: str = ""
    session_id: str = ""
    hook_event_name: str = "UserPromptSubmit"
    agent_id: str | None = None  # set for a subagent


def answer_prompt(resident: Snapshot, event: PromptEvent) -> dict[str, object] | None:
    """The hook's output, or None if it has nothing to add."""
    run, files = resident.run, BriefingFiles(resident.place.run_folder)
    if run is None or run.pruned or event.agent_id:
        return None
    hinted = files.hinted()
    given = hinted.keys if hinted.session == event.session_id else ()
    context = Context(
        briefing=read_text(files.whole),
        session=event.session_id or None,
        since=hinted.since,
        given=frozenset(given),
    )
    found = background_for(resident.folder, event.prompt, context, hints=resident.settings.hints)
    if found.keys:
        keys = (*given, *found.keys)[-_REMEMBERED:]
        files.note_hinted(Hinted(event.session_id, hinted.since, keys))
    output = {"hookEventName": event.hook_event_name, "additionalContext": found.text}
    return {"hookSpecificOutput": output} if found.text else None


def prepare_background(folder: MemoryFolder) -> None:
    """Index what is new and look one prompt up, so that the person's first does not pay for it."""
    prepare_hints(folder)
    background_for(folder, _WARM_UP, Context(), hints=True)


def background_for(folder: MemoryFolder, prompt: str, context: Context, *, hints: bool) -> Hints:
    """The preferences that the prompt touches, and hints in the room that they leave."""
    tastes, found = "", Hints("", ())
    prompt = without_references(prompt)  # a file's path would bring up every other one's turn
    if profile_path(folder).exists():
        with suppress(*EXPECTED):  # a damaged profile must not cost the hints
            tastes = prompt_background(folder, prompt)
    if hints:
        with suppress(*EXPECTED):
            found = find_hints(folder, prompt, context, _ROOM - units(tastes) - bool(tastes))
    return Hints("\n".join(filter(None, [tastes, found.text])), found.keys)
