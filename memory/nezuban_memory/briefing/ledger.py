"""The briefing's part on the ledger: its rules and confirmed entries, and never a candidate."""

from nezuban_memory.budget import one_line, units
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.ledger.book import open_book
from nezuban_memory.ledger.entries import Entry
from nezuban_memory.ledger.index import entry_line, reference_line
from nezuban_memory.ledger.references import scan_references
from nezuban_memory.prompts.fence import disarm, fence
from nezuban_memory.prompts.templates import Templates

_LONGEST_IN_CHAT = 400


def ledger_part(
    folder: MemoryFolder, words: Templates, room: int, *, chat: bool, project_room: int = 0
) -> tuple[str, list[str]]:
    """The text, and the names of unreadable files.

    Entries about the project are given in full, as far as `project_room` goes. The others are
    named by their titles, except in a chat, which cannot look them up.
    """
    with open_book(folder, None) as book:
        entries = book.entries(confirmed=True)[::-1]
    shown, lines = [], []
    for entry in entries:
        head = f"[{entry.id}] {entry.category} {entry.date or ''}"
        whole = disarm(f"{head} {_in_full(entry, words)}")
        if entry.category == "project" and units(whole) < project_room:
            shown.append(whole)
            project_room -= units(whole) + 1
        elif chat:
            said = " / ".join(filter(None, [entry.content, entry.scope, entry.exception]))
            lines.append(f"{head} {entry_line(entry)}: {one_line(said, _LONGEST_IN_CHAT)}")
        else:
            lines.append(f"{head} {entry_line(entry)}")
    in_full = len(shown)
    if not chat:
        lines += map(reference_line, scan_references(folder, None)[0])
    for line in map(disarm, lines):
        if (room := room - units(line) - 1) < 0:
            break
        shown.append(line)
    command = folder.command_line
    parts = [fence("\n".join(shown))] if shown else []
    if left := in_full + len(lines) - len(shown):
        parts.append(words.say("ledger_more", count=left, command=command("memory list")))
    if parts or not chat:
        parts.insert(0, words.say("ledger"))
    if not chat:
        show = command("memory show", "ID")
        propose = command("memory propose", "--category", "user", "--evidence", "WHY", "TEXT")
        parts.append(words.say("ledger_rules", show=show, propose=propose))
    return "\n".join(parts), book.unreadable


def _in_full(entry: Entry, words: Templates) -> str:
    content = " ".join(entry.content.split())
    own_title = not content.startswith(entry.title.removesuffix("…"))
    limits = {"scope": entry.scope, "exception": entry.exception, "expires": entry.expires}
    said = (words.say(f"ledger_{key}", text=text) for key, text in limits.items() if text)
    return " ".join(f"{entry.title + ':' if own_title else ''} {content} {' '.join(said)}".split())
