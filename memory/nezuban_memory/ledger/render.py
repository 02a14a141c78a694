"""Plain text for the ledger, the same for a person and for an agent."""

from collections.abc import Sequence

from nezuban_memory.budget import one_line
from nezuban_memory.ledger.confirmed import Confirmed
from nezuban_memory.ledger.entries import Entry
from nezuban_memory.ledger.references import Reference


def proposed(candidate: Entry) -> str:
    return (
        f"Candidate {candidate.id} ({candidate.category}) waits. It is not confirmed until the "
        f'person sends "approve {candidate.id}".'
    )


def outcome(candidate: Entry, *, approved: bool) -> str:
    """One line on a decision. It quotes nothing, since an agent may be told it unfenced."""
    if not approved:
        return f"Rejected {candidate.id}."
    if candidate.orphaned:
        gone = candidate.removes or candidate.replaces
        what = "with no effect" if candidate.removes else f"({candidate.category}) as a new entry"
        return f"Approved {candidate.id} {what}: entry {gone} was already gone."
    if candidate.removes:
        return f"Approved {candidate.id}: entry {candidate.removes} is removed."
    instead = f", in place of {candidate.replaces}" if candidate.replaces else ""
    return f"Approved {candidate.id} ({candidate.category}){instead}."


def render_entry(entry: Entry) -> str:
    gone = ", which is gone" * entry.orphaned
    fields = {
        "Replaces": entry.replaces and f"{entry.replaces}{gone}",
        "Removes": entry.removes and f"{entry.removes}{gone}",
        "Scope": entry.scope,
        "Exception": entry.exception,
        "Expires": entry.expires,
        "Evidence": entry.evidence,
        "To check": entry.check,
        "Approved": entry.approved,
    }
    titled = not " ".join(entry.content.split()).startswith(entry.title.removesuffix("…"))
    lines = [entry.title] * titled + [entry.content]
    lines += [f"{label}: {value}" for label, value in fields.items() if value]
    return "\n".join([_head(entry), *lines]).replace("\n", "\n  ")


def render_candidate(candidate: Entry, near: Sequence[Entry]) -> str:
    lines = [f"  Near {_head(entry)}\n    {one_line(entry.content, 300)}" for entry in near]
    return "\n".join([render_entry(candidate), *lines])


def render_found(found: Entry | Reference) -> str:
    if isinstance(found, Entry):
        return render_entry(found)
    return f"{_reference_head(found)}\n\n{found.text}"


def render_confirmed(confirmed: Confirmed) -> str:
    parts = [*map(render_entry, confirmed.entries)]
    parts += [f"{_reference_head(each)}\n  {each.title}" for each in confirmed.references]
    return "\n\n".join(parts) or "Nothing is confirmed."


def _head(entry: Entry) -> str:
    marks = [entry.category, *([str(entry.date)] if entry.date else [])]
    marks += ["EXPIRED"] * entry.expired + ["STALE"] * entry.stale
    return f"[{entry.id}] {', '.join(marks)}"


def _reference_head(reference: Reference) -> str:
    when = f"as of {reference.as_of}" if reference.as_of else "no as-of date"
    return f"[{reference.name}] reference, {when}{', STALE' * reference.stale}"
