"""A dialog as a client is given it, and the answer that it can give."""

from msgspec import Struct

from nezuban_supervisor.drivers.asks import Ask
from nezuban_supervisor.screen.menu import Role


class Choice(Struct, frozen=True, kw_only=True):
    """`key` names it in an answer. `ticked` is None unless several can be chosen."""

    key: str
    label: str
    note: str
    role: Role
    ticked: bool | None


class Card(Struct, frozen=True, kw_only=True):
    """`ask` is what the agent's own signals say, and `body` what its screen shows."""

    id: str
    ask: Ask | None
    body: tuple[str, ...]
    choices: tuple[Choice, ...]
    cut: bool  # some of `body` is out of view
    scrolls: bool  # some choices are
    takes_words: bool


class Answer(Struct, frozen=True, kw_only=True):
    """Words go into the dialog's own field, or else refuse it and follow as a message."""

    choices: tuple[str, ...] = ()
    words: str = ""
    dismiss: bool = False
