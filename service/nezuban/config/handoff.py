"""The [handoff] table."""

from msgspec import Struct


class HandoffConfig(Struct, frozen=True, kw_only=True):
    """How sessions outside tmux are handed over."""

    on_clear: bool = True
