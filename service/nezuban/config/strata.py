"""Finds the folder that a resident's `strata` setting names."""

from pathlib import Path

from nezuban.config.model import Config
from nezuban.errors import UsageError
from nezuban.home import Home
from nezuban_common.paths import lies_in, real_path


def outside_strata(home: Home, config: Config, name: str) -> Path | None:
    """The folder that a resident uses in place, which must be no other resident's."""
    place = _strata_setting(config, name)
    if place is None or place == real_path(home.memory_of(name)) / "strata":
        return None
    shared = [n for n in config.residents if n != name and _strata_setting(config, n) == place]
    if shared or lies_in(place, home.root):
        why = f"{shared[0]} uses it too" if shared else f"it lies inside {home.root}"
        raise UsageError(
            f"cannot use {place} as the strata of {name}: {why}, and residents share no memory. "
            "Remove the `strata` setting, and copy the notes with `nezuban strata import`."
        )
    return place


def _strata_setting(config: Config, name: str) -> Path | None:
    place = config.residents[name].strata if name in config.residents else None
    if place is None:
        return None
    from nezuban_memory.strata.files import summaries_in

    return real_path(summaries_in(place))
