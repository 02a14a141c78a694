"""Reads the person's Claude Code key bindings. nezuban never writes them."""

from contextlib import suppress

from nezuban_supervisor.drivers.base import Placement
from nezuban_supervisor.drivers.claude.settings import config_folder
from nezuban_supervisor.drivers.rows import Row, parse, table, tables
from nezuban_supervisor.tmux.keyboard import Keyboard, keyboard_with

_CONTEXTS = ("Global", "Chat")  # those that apply in the box, the weaker first


def read_keyboard(place: Placement) -> Keyboard:
    """A file that cannot be read binds nothing, for Claude Code too."""
    document: Row = {}
    with suppress(OSError, ValueError):
        document = parse((config_folder(place) / "keybindings.json").read_text("utf-8-sig")) or {}
    blocks = document.get("bindings")
    actions = {
        keystroke: action
        for context in _CONTEXTS
        for block in tables(blocks)
        if block.get("context") == context
        for keystroke, action in table(block.get("bindings")).items()
    }
    submits = [keystroke for keystroke, action in actions.items() if action == "chat:submit"]
    return keyboard_with(submits=submits, rebound=actions)
