"""The keys that submit and clear an agent's box, given the person's own key bindings."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_MODIFIERS = {
    **dict.fromkeys(("shift",), 1),
    **dict.fromkeys(("alt", "opt", "option", "meta"), 2),
    **dict.fromkeys(("ctrl", "control"), 4),
    **dict.fromkeys(("cmd", "command", "super", "win"), 8),
}
_CODES = {"enter": 13, "return": 13, "tab": 9, "space": 32}
_NAMES = {"return": "enter", "del": "delete"}
# For each step of clearing a line, the keys that do it by default, and tmux's names for them.
_CLEARING = (
    {"ctrl+e": "C-e", "end": "End"},
    {"ctrl+u": "C-u"},
    {"backspace": "BSpace"},
    {"delete": "DC"},
)


@dataclass(frozen=True)
class Keyboard:
    """Arguments of `send-keys`. `submit` is a key or a chord, and empty if there is none."""

    submit: tuple[str, ...] = ("Enter",)
    clearing: tuple[str, ...] = ("C-e", "C-u", "BSpace", "DC")


def keyboard_with(*, submits: Iterable[str], rebound: Iterable[str]) -> Keyboard:
    """`submits` and `rebound` are keystrokes as agents spell them: "ctrl+x enter", "alt-enter".

    Enter submits unless it is among `rebound`. Then the first of `submits` that can be sent does.
    """
    taken = {_parse(chord.split()[0]) for chord in rebound if chord.strip()}
    chords = [*submits] if _parse("enter") in taken else ["enter"]
    sendable = (tuple(map(_encode, chord.split())) for chord in chords)
    free = ([key for name, key in step.items() if _parse(name) not in taken] for step in _CLEARING)
    return Keyboard(
        submit=next((keys for keys in sendable if keys and all(keys)), ()),
        clearing=tuple(keys[0] for keys in free if keys),
    )


def _parse(keystroke: str) -> tuple[int, str]:
    *modifiers, key = re.split(r"[+-](?=.)", keystroke.strip().lower())
    return sum({_MODIFIERS.get(name, 16) for name in modifiers}), _NAMES.get(key, key)


def _encode(keystroke: str) -> str:
    """Empty for a key that cannot be sent, or that would type a character."""
    modifiers, key = _parse(keystroke)
    if not modifiers:
        named = re.fullmatch(r"enter|tab|f\d\d?", key)
        return key.capitalize() if named else ""
    code = _CODES.get(key) or (ord(key) if len(key) == 1 else 0)
    if not code or modifiers >= 16:
        return ""
    # The kitty protocol's form, since a terminal's usual ones cannot tell Ctrl-Enter from Enter.
    return "-H " + f"\x1b[{code};{modifiers + 1}u".encode().hex(" ")
