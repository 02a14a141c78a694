"""Keeps a person's half-typed message while nezuban needs the box."""

from pathlib import Path

from nezuban.activity import transitions
from nezuban.resident.resident import Resident
from nezuban_memory.files import read_text, write_new
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.marks import is_automatic, is_ours
from nezuban_supervisor.screen.matching import outline, squeeze, without
from nezuban_supervisor.screen.rules import State

_HELD = ".held.txt"
_KEPT = 50  # copies of drafts that were put back


def held(resident: Resident) -> list[Path]:
    return held_in(resident.folder)


def held_in(folder: MemoryFolder) -> list[Path]:
    return sorted(folder.drafts.glob(f"*{_HELD}"))


def keep_copy(resident: Resident, text: str, suffix: str = ".txt") -> None:
    """Write what the box held to drafts/. Only a held one is put back."""
    write_new(resident.folder.drafts, f"{resident.now():%Y%m%d-%H%M%S}", suffix, text)


def hold(resident: Resident, text: str) -> None:
    typed = resident.current.activity.typed
    if text == resident.current.activity.stranded:
        return
    ours = is_ours(typed) or is_automatic(typed) or outline(typed) == outline(text)
    draft = without(text, typed) if ours else text
    if draft.strip() and not any(_holds(read_text(path), draft) for path in held(resident)):
        keep_copy(resident, draft, _HELD)
        resident.log.info("draft kept")


def _holds(whole: str, part: str) -> bool:
    return squeeze(part) in squeeze(whole)


def lift(resident: Resident, *, own: bool = False) -> bool:
    """Keep the draft in a file, and empty the box. False if it cannot be read whole.

    With `own`, the box holds a paste of ours, which is not kept.
    """
    run, typist = resident.current, resident.typist
    run.apply(transitions.moved_screen, resident.clock())
    if not own:
        if (text := typist.read_draft()) is None:
            return False
        hold(resident, text)
    emptied = typist.clear()
    _remember_box(resident)
    return emptied


def clear_altered_paste(resident: Resident) -> None:
    """Empty a box that holds what the agent made of our paste, such as a corrected spelling.

    It was empty before, and no client has sent a key since. A script may have, so a copy is kept.
    """
    activity, typist = resident.current.activity, resident.typist
    reading = typist.read()
    box = reading.box if reading.state is State.DRAFT else None
    if box is None or not box.whole or outline(activity.typed) in outline(box.text):
        return
    if resident.pane.look()[0].keys_at == activity.keys_seen:
        keep_copy(resident, box.text)
        typist.clear()


def put_back(resident: Resident) -> None:
    """Paste the held drafts, unsent, if the box is empty."""
    files = held(resident)
    text = "\n".join(map(read_text, files))
    run, typist = resident.current, resident.typist
    # A daemon that was killed may have done it already.
    draft = run.activity.draft
    if not (draft and outline(text) in outline(draft)):
        if draft:
            return
        run.apply(transitions.moved_screen, resident.clock())
        done = typist.put_back(resident.pasteable(text))
        _remember_box(resident)
        if not done:
            return
    for path in files:
        path.rename(path.with_name(path.name.replace(_HELD, ".txt")))
    copies = sorted(set(resident.folder.drafts.glob("*.txt")) - set(held(resident)))
    for old in copies[:-_KEPT]:
        old.unlink()
    resident.log.info("draft put back")


def _remember_box(resident: Resident) -> None:
    """So that our change to the box is not taken for the person's."""
    box = resident.typist.read().box
    resident.current.apply(transitions.changed_box, box.text if box else "", resident.clock())
