"""Finds an option in, or takes one out of, the command that the person gave."""

from collections.abc import Collection, Sequence
from itertools import pairwise


def values_of(command: Sequence[str], *names: str) -> list[str]:
    """Each value of an option, whether written `NAME VALUE` or `NAME=VALUE`."""
    values = []
    for word, following in pairwise([*command[1:], ""]):
        name, equals, value = word.partition("=")
        if name in names:
            values.append(value if equals else following)
    return values


def without_options(
    command: Sequence[str], *, flags: Collection[str] = (), valued: Collection[str] = ()
) -> tuple[str, ...]:
    """The command less these flags, and less these options with their values."""
    kept, words = [command[0]], iter(command[1:])
    for word in words:
        name, equals, _ = word.partition("=")
        if name in valued and not equals:
            next(words, None)
        elif name not in valued and name not in flags:
            kept.append(word)
    return tuple(kept)
