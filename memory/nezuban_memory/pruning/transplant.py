"""The prompt that starts a successor on chosen blocks and an agenda, and on nothing else."""

import re
import unicodedata
from collections.abc import Sequence

import msgspec

from nezuban_memory.budget import units
from nezuban_memory.controls import without_controls
from nezuban_memory.errors import BadInputError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.masking import mask
from nezuban_memory.prompts.fence import disarm, fence
from nezuban_memory.prompts.templates import load_templates
from nezuban_memory.pruning.injections import find_orders

OWN_MEMORY_WARNING = (
    "An agent's own memory feature, or files such as CLAUDE.md, can bring back what you cut. "
    "Turn that off for a clean break."
)


class Order(msgspec.Struct, frozen=True):
    """A command-like phrase, and the number of its block."""

    block: int
    phrase: str


class Transplant(msgspec.Struct, frozen=True):
    """`share` is the part of the conversation's characters that is kept, from 0 to 1."""

    prompt: str
    size: int
    kept: list[int]
    share: float
    orders: list[Order]


def parse_keep(text: str, count: int) -> list[int]:
    """Block numbers from `2,5-7`, `5-` or `all`. The first block is 1."""
    plain = re.sub(r"\s*[-~〜–−ー]\s*", "-", unicodedata.normalize("NFKC", text).lower())
    numbers: set[int] = set()
    for part in filter(None, re.split(r"[\s,、]+", plain.replace("all", "1-"))):
        found = re.fullmatch(r"([0-9]{1,9})(-([0-9]{0,9}))?", part)
        first = int(found[1]) if found else 0
        last = int(found[3] or count) if found and found[2] else first
        if not 1 <= first <= last <= count:
            raise BadInputError(
                f'cannot keep "{part}": the blocks are 1 to {count}. Write as in 2,5-7.'
            )
        numbers.update(range(first, last + 1))
    if not numbers:
        raise BadInputError("no block was chosen. Name some, as in 2,5-7.")
    return sorted(numbers)


def transplant(
    folder: MemoryFolder, blocks: Sequence[str], keep: Sequence[int], agenda: str
) -> Transplant:
    kept = sorted(set(keep))
    if not kept or kept[0] < 1 or kept[-1] > len(blocks):
        raise BadInputError(f"cannot keep those blocks. Choose among 1 to {len(blocks)}.")
    if not agenda.strip():
        raise BadInputError(
            "cannot start without an agenda: a model that is told only what to avoid does "
            "nothing. Say what the new conversation is for."
        ).coded("prune_agenda", field="agenda")
    words = load_templates(folder)
    rules = words.say("pruned")
    parts = [
        f"#\n{rules}" if rules.startswith("{") else rules,  # a hook's "{" would open JSON
        words.say("pruned_excerpts"),
        *map(fence, _excerpts(blocks, kept)),
        f"{words.say('agenda')}\n{disarm(_clean(agenda))}",
    ]
    prompt = "\n\n".join(parts) + "\n"
    share = sum(len(blocks[n - 1]) for n in kept) / sum(map(len, blocks))
    orders = [Order(n, phrase) for n in kept for phrase in find_orders(_clean(blocks[n - 1]))]
    return Transplant(prompt, units(prompt), kept, round(share, 3), orders)


def _clean(text: str) -> str:
    return mask(without_controls(text)).strip()


def _excerpts(blocks: Sequence[str], kept: list[int]) -> list[str]:
    """Neighbouring blocks make one excerpt, so a secret that spans them is still masked."""
    runs: list[list[str]] = []
    for before, number in zip([-1, *kept], kept, strict=False):
        if number != before + 1:
            runs.append([])
        runs[-1].append(blocks[number - 1])
    return [_clean("".join(run)) for run in runs]
