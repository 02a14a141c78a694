"""Give the bullets of a note their ids, as it is stored. The caller holds the strata's lock."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from nezuban_memory.carry.folding import Carried, tag_of
from nezuban_memory.carry.reading import read_carried
from nezuban_memory.carry.records import wording
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.files import make_folder, read_text, write_atomic
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.masking import mask
from nezuban_memory.strata.bullets import items_of, without_labels
from nezuban_memory.strata.front_matter import Fields
from nezuban_memory.strata.records import Label


def number_note(
    folder: MemoryFolder, body: str, now: datetime, *, by_person: bool = False
) -> tuple[str, Fields]:
    """The body with a label on each bullet that adds or closes a line, and its header's fields."""
    body = without_labels(body)
    if not folder.carry:
        return body, {}
    make_folder(folder.strata)
    carried = read_carried(folder)
    fields = carry_fields(carried, now, by_person=by_person)
    number = first = max(carried.last_number, last_number(folder))
    rows = body.split("\n")
    items = [(item, item.bullet()) for item in items_of(body)]
    closing: set[str] = set()
    for item, bullet in items:
        named = [carried.get(identifier) for identifier in bullet.closes] if bullet else []
        if item.kind is None and not bullet:
            named = [carried.quoted_in(item.text)]
        for line in filter(None, named):
            rows[item.places[0]] += f" {carried.label_of(line.id)}"
            closing.add(line.id)
    new: dict[str, Label] = {}
    for item, bullet in items:
        if bullet is None or bullet.kind is None:
            continue
        text = mask(bullet.text)
        if repeated := carried.repeated_by(text, closing):
            # A rule must not be crowded out as the decision that it once was.
            promoted = bullet.kind == "rule" != repeated.kind
            label = carried.label_of(repeated.id, "reworded" if promoted else "")
        elif (words := wording(text)) in new:
            continue  # its twin in this note has the label
        else:
            number += 1
            label = new[words] = Label(f"c{number}", tag_of(fields["carry_order"], words))
        rows[item.places[0]] += f" {label}"
    if number > first:
        raise_last_number(folder, number)
    return "\n".join(rows), fields


def carry_fields(carried: Carried, now: datetime, *, by_person: bool) -> Fields:
    """A note comes after all the others, even if the clock was set back."""
    order = max(int(now.timestamp() * 1000), carried.last_order + 1)
    fields: Fields = {"carry_order": str(order)}
    if by_person:
        fields["carry_by"] = "person"
    if carried.unpinned:
        fields["carry_from"] = carried.unpinned
    return fields


def last_number(folder: MemoryFolder) -> int:
    """The highest id ever given. It keeps the ids of a deleted stratum from being given again."""
    with suppress(MemoryFaultError, ValueError):
        return int(read_text(_counter(folder)))
    return 0


def raise_last_number(folder: MemoryFolder, number: int) -> None:
    if number > last_number(folder):
        write_atomic(_counter(folder), f"{number}\n")


def _counter(folder: MemoryFolder) -> Path:
    return folder.root / "last-carried-id"
