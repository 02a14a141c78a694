"""Turns a message's references to its attachments into what its agent needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from nezuban.resident.resident import Resident
from nezuban_memory.archive.attachments import is_image
from nezuban_memory.transcripts.attached import (
    attached_names,
    reference,
    replace_references,
    request_to_look,
)


@dataclass(frozen=True)
class Prompt:
    """`text` is what the box will show. It ends with the keys of `chips`, as the typist takes."""

    text: str
    chips: Mapping[str, str] = field(default_factory=dict)


def with_attachments(resident: Resident, text: str, *, as_images: bool) -> Prompt:
    """Disarm a text that has references, and give each its file's path."""
    driver, place, folder = resident.kit.driver, resident.place, resident.folder
    found = [name for name in attached_names(text) if folder.find_attachment(name)]
    paths = {name: folder.attachments / name for name in found}
    images = {name: path for name, path in paths.items() if as_images and is_image(name)}

    def line_for(name: str) -> str:
        mention = driver.image_mention(images[name]) if name in images else None
        return reference(mention or driver.escape_mentions(place, str(paths.get(name, name))))

    words = driver.disarm(place, replace_references(text, reference))
    typed = replace_references(words, line_for)
    if images and driver.image_tool:
        typed += "\n" + request_to_look(driver.image_tool)
    if chips := driver.image_chips(list(images.values())):
        typed += "\n" + " ".join(chips)
    # After a path, the space closes any menu of completions.
    return Prompt(resident.pasteable(typed if typed.endswith(" ") else f"{typed} "), chips)
