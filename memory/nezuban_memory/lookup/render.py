"""Write the results of `recall`, `detail` and `search` as text, for a person or an agent."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from nezuban_memory.archive.recall import Recalled
from nezuban_memory.controls import without_controls
from nezuban_memory.folder import MemoryFolder

if TYPE_CHECKING:  # `recall` needs neither
    from nezuban_memory.lookup.detail import Detail
    from nezuban_memory.lookup.search import Hit


def render_recall(folder: MemoryFolder, recalled: Recalled) -> str:
    if not recalled.turns:
        return "No turns."
    lines = []
    session = None
    for turn in recalled.turns:
        if turn.session != session:
            session = turn.session
            lines.append(f"Session {session}")
        head = f"{turn.id} {turn.time:%Y-%m-%d %H:%M}"
        tools = f" (tool calls: {turn.tools})" if turn.tools else ""
        if recalled.level == "l1":
            lines.append(f"{head} {turn.summary}{tools}")
        else:
            said = (f"{message.role.title()}: {message.text}" for message in turn.messages)
            lines += [f"--- {head}{tools}", *said]
    lines.append("")
    if recalled.cut:
        lines.append(f"Cut to fit. Whole: {folder.command_line('detail', recalled.turns[0].id)}")
    if recalled.more:
        lines.append(f"Earlier turns: {recalled.more}")
    lines.append(f"One turn in full: {folder.command_line('detail', 'ID')}")
    return _plain(lines)


def render_detail(detail: "Detail") -> str:
    lines = [f"{detail.id} {detail.time:%Y-%m-%d %H:%M}"]
    if detail.session:
        lines.append(f"Session {detail.session}")
    for part in detail.parts:
        lines += [f"--- {part.kind.replace('_', ' ')} {part.name}".rstrip(), part.text.rstrip("\n")]
    lines.append("")
    if detail.expired:
        lines.append(f"Entries that have expired or were erased: {detail.expired}")
    if detail.also:
        lines.append(f"Also begun in that minute: {' '.join(detail.also)}")
    if detail.more:
        lines.append(f"Page {detail.page} of {detail.pages}. Next: {detail.more}")
    return _plain(lines)


def render_hits(folder: MemoryFolder, hits: Sequence["Hit"]) -> str:
    return _listed([("", hit) for hit in hits], folder.command_line("detail", "ID"))


def render_hits_of_all(hits: Sequence[tuple[str, "Hit"]]) -> str:
    """Each hit comes with its resident's name."""
    return _listed(hits, "nezuban detail -r NAME ID")


def _listed(hits: Sequence[tuple[str, "Hit"]], in_full: str) -> str:
    if not hits:
        return "No hits."
    lines = []
    for name, hit in hits:
        head = f"{name} {hit.id} {hit.time:%Y-%m-%d %H:%M} {hit.source} {hit.title}"
        lines += [head.strip(), f"  {hit.text}"]
    return _plain([*lines, "", f"One hit in full: {in_full}"])


def _plain(lines: list[str]) -> str:
    return without_controls("\n".join(lines)).rstrip()
