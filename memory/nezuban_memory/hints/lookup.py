"""Find the excerpts of older memory that go with a prompt."""

from dataclasses import dataclass

from nezuban_memory.archive.indexes import refresh_ledger, refresh_strata
from nezuban_memory.archive.schema import open_archive
from nezuban_memory.archive.search import search
from nezuban_memory.archive.terms import fold, query_terms
from nezuban_memory.budget import units
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.fence import fence
from nezuban_memory.prompts.marks import BACKGROUND_PREFIX, is_ours
from nezuban_memory.prompts.templates import load_templates
from nezuban_memory.transcripts.records import digest


@dataclass(frozen=True, kw_only=True)
class Context:
    """What the agent has already.

    `briefing` is the text that it was given. The turns of `session` from the time `since` on are
    in its context; earlier ones were compacted away. `given` holds the keys of its earlier hints.
    """

    briefing: str = ""
    session: str | None = None
    since: float = 0
    given: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Hints:
    """The text for the agent, which may be empty, and keys for the next `Context.given`."""

    text: str = ""
    keys: tuple[str, ...] = ()


def prepare_hints(folder: MemoryFolder) -> None:
    """Bring the indexes up to date, so that the next prompt does not wait for that."""
    with open_archive(folder) as conn:
        refresh_strata(conn, folder)
        refresh_ledger(conn, folder, candidates=False)


def find_hints(folder: MemoryFolder, prompt: str, context: Context, room: int = 2000) -> Hints:
    """The hints for a prompt, in at most `room` UTF-16 units."""
    if is_ours(prompt) or prompt.lstrip().startswith("<task-notification>"):
        return Hints()
    terms = [term for term in query_terms(prompt[:1000]) if len(term) > 1]
    command = folder.command_line("detail", "ID")
    intro = BACKGROUND_PREFIX + load_templates(folder).say("hints_intro", command=command)
    briefing = " ".join(context.briefing.split())
    hints = Hints()
    for hit in search(folder, prompt[:1000], limit=5):
        key = f"{digest(hit.id, hit.text):x}"
        present = hit.session and hit.session == context.session
        if (
            hit.source == "diary"
            or sum(term in fold(hit.text) for term in terms) < 3
            or key in context.given
            or hit.text.strip("…") in briefing
            or (present and hit.time.timestamp() >= int(context.since))
        ):
            continue
        text = f"{hints.text or intro}\n{fence(f'{hit.id} {hit.time:%Y-%m-%d} {hit.text}')}"
        if units(text) <= room:
            hints = Hints(text, (*hints.keys, key))
    return hints
