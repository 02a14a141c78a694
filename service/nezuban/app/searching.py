"""Searches the memory of every resident, for the person."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import asdict

from nezuban.app.access import require_person
from nezuban.config.load import load_config
from nezuban.home import Home
from nezuban.memory import choose_resident, memory_folder
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.lookup.search import Hit


class ResidentHit(Hit, frozen=True, kw_only=True):
    """A hit, and whose it is."""

    resident: str


class Found(Struct, frozen=True):
    """`skipped` says, for each resident whose memory could not be read, why."""

    hits: list[ResidentHit]
    skipped: dict[str, str]


def search_all(home: Home, search: Callable[[MemoryFolder], list[Hit]], limit: int) -> Found:
    """Each resident's best hit, then each one's second, and so on; the newer first in each round.

    Scores depend on an archive's size, so those of two residents cannot be compared.
    """
    require_person("search every resident", "a resident may read only its own memory")
    config = load_config(home, thorough=False)
    if not config.residents:
        choose_resident([], None)  # which says how to add one
    ranked, skipped = [], {}
    for name in config.residents:
        try:
            hits = search(memory_folder(home, config, name))
        except MemoryFaultError as error:
            skipped[name] = str(error)
            continue
        ranked += [
            (rank, ResidentHit(**asdict(hit), resident=name)) for rank, hit in enumerate(hits)
        ]
    ranked.sort(key=lambda each: (each[0], -each[1].time.timestamp()))
    return Found([hit for _, hit in ranked[:limit]], skipped)
