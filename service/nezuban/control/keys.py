"""The person's own keys, relayed from afar to the screen that they saw."""

import hashlib
import re

from nezuban_supervisor.screen.capture import Screen

KEYS = ("Enter", "Escape", "Up", "Down", "Left", "Right", "Tab", "Space", "y", "n", *"123456789")

# A pending tool's dot blinks behind its dialog. Digits count: they may be part of the command.
_BLINKING = re.compile(r"[\u2800-\u28ff✢✳✶✻✽⏺·]|^●", re.MULTILINE)


def token_of(screen: Screen) -> str:
    """Changes with what the screen says, and with which choice is marked."""
    words = _BLINKING.sub(" ", screen.text).split()
    # Some dialogs mark their choice by colour alone.
    styles = re.findall(r"\x1b\[(?:7|4[0-8])[0-9;]*m\s*(\w+)", screen.raw)
    return hashlib.sha256(" ".join([*words, *styles]).encode(errors="replace")).hexdigest()[:16]
