"""The JSON that each structured step must answer with."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from nezuban_memory.distillation.preferences import LONGEST_PREFERENCE
from nezuban_memory.distillation.profile import LONGEST_LAYER

Level = Literal["small", "medium", "large"]
_Text = Annotated[str, Meta(pattern=r"\w")]
_Layer = Annotated[str, Meta(max_length=LONGEST_LAYER)]


class Note(Struct, frozen=True):
    """A chunk's short diary. `fiction` keeps it from the observers."""

    note: _Text
    fiction: bool


class Layers(Struct, frozen=True):
    """An empty layer stays as it was."""

    style: _Layer
    personality: _Layer
    background: _Layer


class Taste(Struct, frozen=True):
    """`chunks` are the numbers of the notes that show it. Any other `kind` is guessed."""

    text: Annotated[str, Meta(pattern=r"\w", max_length=LONGEST_PREFERENCE)]
    category: Annotated[str, Meta(max_length=60)]
    stated: bool
    chunks: tuple[int, ...] = ()
    kind: Annotated[str, Meta(extra_json_schema={"enum": ["taste", "way"]})] = ""


class Tastes(Struct, frozen=True):
    """What one day showed."""

    preferences: Annotated[tuple[Taste, ...], Meta(max_length=20)]


class Likeness(Struct, frozen=True):
    """How a taste stands to the known preference with that number, and `others` that it ends."""

    relation: Literal["same", "opposite", "different"]
    number: int = 0
    others: tuple[int, ...] = ()


class Ways(Struct, frozen=True):
    """The numbers of the preferences that are ways of working."""

    ways: tuple[int, ...]


class Asking(Struct, frozen=True):
    """`about` are the numbers of the changes that the answer decides."""

    question: _Text
    about: tuple[int, ...]


class Rating(Struct, frozen=True):
    """How far the day moves the profile."""

    level: Level
    summary: str
    questions: tuple[Asking, ...] = ()
