"""The integrator: from the reports and the present profile to the diary and proposed changes."""

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from nezuban_memory.archive.terms import query_terms
from nezuban_memory.distillation.matching import match, telling_terms
from nezuban_memory.distillation.preferences import Preference, load_preference, wording
from nezuban_memory.distillation.profile import Profile, profile_text
from nezuban_memory.distillation.reply_shapes import Layers, Likeness, Note, Taste, Tastes
from nezuban_memory.distillation.schema import open_profile
from nezuban_memory.distillation.steps import Steps
from nezuban_memory.engines.fitting import size
from nezuban_memory.prompts.fence import fence

_BY_WORDS = 6
_BY_CATEGORY = 10  # a taste may come back with no word in common
_WAYS = 30
_LEAST_FOR_NOTES = 600
_FENCE = 40


class Proposal(Struct, frozen=True):
    """A change to a layer, or a new preference.

    It is `guarded`, and always waits, if it undoes the person's edit or builds on a change that
    waits. `further` are the same preference's reversals of other known ones.
    """

    subject: str
    before: str
    after: str
    guarded: bool = False
    taste: Taste | None = None
    replaces: int | None = None
    further: tuple["Proposal", ...] = ()


class Repeat(Struct, frozen=True):
    """A taste that a known preference already holds."""

    preference: int
    taste: Taste


def briefed(steps: Steps, reports: Sequence[str], profile: Profile) -> tuple[str, str]:
    """What every step of the integrator sees."""
    known = fence(profile_text(profile, steps.words), part="profile")
    names = ("distill_diary", "distill_profile", "distill_preferences")
    room = min(steps.room(step, known) for step in names)
    return known, fence(steps.condense(reports, room), part="reports")


def diary_material(
    steps: Steps, material: Sequence[str], notes: Sequence[Note], merged: Sequence[str]
) -> list[str]:
    """The diary also reads the notes, which tell what was done: whole if they fit, else merged."""
    room = steps.room("distill_diary") - sum(map(size, material)) - _FENCE
    if room < _LEAST_FOR_NOTES:
        return list(material)
    whole = steps.pieces([note.note for note in notes], room)
    text = whole[0] if len(whole) == 1 else steps.condense(merged, room)
    return [*material, fence(text, part="notes")]


def propose_layers(steps: Steps, material: Sequence[str], profile: Profile) -> list[Proposal]:
    layers = steps.shaped("distill_profile", Layers, *material)
    return [
        Proposal(layer.name, layer.text, text, layer.edited)
        for layer in profile.layers
        if (text := _untagged(getattr(layers, layer.name))) and text != layer.text
    ]


def extract_tastes(steps: Steps, material: Sequence[str], notes: Sequence[Note]) -> list[Taste]:
    """Each once, with sources that exist and are not fiction."""
    real = {number: note.note for number, note in enumerate(notes, 1) if not note.fiction}
    tastes: dict[int, Taste] = {}
    for taste in steps.shaped("distill_preferences", Tastes, *material).preferences:
        text = _untagged(taste.text)
        sources = set(taste.chunks) & real.keys()
        if not text or (not sources and any(1 <= n <= len(notes) for n in taste.chunks)):
            continue
        sources = sources or {_likeliest(text, real)}
        twin = tastes.get(key := wording(text), taste)
        tastes[key] = Taste(
            text,
            " ".join(twin.category.lower().split()) or "other",
            twin.stated or taste.stated,
            tuple(sorted(sources | (set(twin.chunks) & real.keys()))),
            twin.kind.strip().lower(),
        )
    return list(tastes.values())


def look_up(steps: Steps, taste: Taste) -> Proposal | Repeat | None:
    """None if the person has refused it. Search only finds candidates: the engine judges."""
    with open_profile(steps.folder) as conn:
        query = "SELECT preference FROM wordings WHERE key = ?"
        if row := conn.execute(query, (wording(taste.text),)).fetchone():
            return Repeat(row[0], taste) if row[0] else None
        sharing = match(conn, taste.text, _BY_WORDS, waiting=True)
        query = "SELECT id FROM preferences WHERE category = ? ORDER BY id DESC LIMIT ?"
        akin = (number for (number,) in conn.execute(query, (taste.category, _BY_CATEGORY)))
        query = "SELECT id FROM preferences WHERE kind = 'way' ORDER BY id DESC LIMIT ?"
        ways = (number for (number,) in conn.execute(query, (_WAYS * (taste.kind == "way"),)))
        numbers = list(dict.fromkeys([*sharing, *akin, *ways]))
        near = [load_preference(conn, number) for number in numbers]
    proposal = Proposal("preference", "", taste.text, taste=taste)
    new = fence(taste.text, part="new")
    room = steps.room("distill_match", new)
    while size(_listed(near)) > room:
        near.pop()
    if not near:
        return proposal
    likeness = steps.shaped("distill_match", Likeness, new, fence(_listed(near), part="known"))
    if likeness.relation == "different" or not 1 <= likeness.number <= len(near):
        return proposal
    if likeness.relation == "same":
        return Repeat(numbers[likeness.number - 1], taste)
    first, *further = (
        replace(proposal, before=old.text, guarded=old.edited, replaces=numbers[place - 1])
        for place in dict.fromkeys((likeness.number, *likeness.others))
        if 1 <= place <= len(near) and (old := near[place - 1])
    )
    return replace(first, further=tuple(further))


def _untagged(text: str) -> str:
    """Weak models leave a note's tag in the text, or answer with the prompt's own "..."."""
    plain = " ".join(re.sub(r"(?<![A-Za-z])\[\d+\]", " ", text).split())
    return plain if re.search(r"\w", plain) else ""


def _listed(preferences: Sequence[Preference]) -> str:
    return "\n".join(f"{number}. {each.text}" for number, each in enumerate(preferences, 1))


def _likeliest(text: str, notes: dict[int, str]) -> int:
    """For a model that lost the tags: the note that shares most words with the taste."""
    terms = set(telling_terms(text))
    return max(notes, key=lambda number: len(terms.intersection(query_terms(notes[number]))))
