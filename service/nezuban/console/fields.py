"""Settings as a form's fields show them, and what a posted form changes.

With each field NAME, forms.js posts `_was.NAME`: what the page was drawn with. So a form that was
opened before another device saved writes only what the person changed. Where both changed a field,
`ConflictError` has the page show the other value under it, and saving again then replaces that.

    if fields.edited(visit, "text", entry.text):    # an editor, such as ui.editor
        write(visit.text("text"))
    fields.check_seen(visit, "text", entry.text)    # before deleting what the editor showed

A post with no `_was` is compared with the stored value alone. A handler that compares and then
writes is marked `@fields.one_at_a_time`, below its route.
"""

import functools
import threading
from collections.abc import Iterable, Mapping, Sequence

from starlette.responses import Response

from nezuban.console.area import Handler
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.visit import Visit
from nezuban.durations import Seconds

_DURATIONS = {"silence", "merge", "pause", "timeout"}  # whose defaults are plain numbers
_OFF_IF_NONE = {"context_limit", "calls_per_night"}
_saving = threading.Lock()


class ConflictError(TurnedAwayError):
    """Some fields were changed elsewhere since the page was drawn, to the values in `stored`."""

    def __init__(self, stored: Mapping[str, Sequence[str]]) -> None:
        super().__init__(409, "form.conflict")
        self.extras = {"conflicts": stored}


def one_at_a_time(handler: Handler) -> Handler:
    """No other save comes between the handler's look at what is stored and its writing."""

    @functools.wraps(handler)
    def alone(visit: Visit) -> Response:
        with _saving:
            return handler(Visit(visit.site, visit.request))  # with the config as it is by now

    return alone


def shown(table: object, keys: Sequence[str]) -> dict[str, str]:
    return {key: _spelt(key, getattr(table, key)) for key in keys}


def changes(visit: Visit, table: object, keys: Sequence[str]) -> dict[str, object]:
    """Only what the person changed is written. An emptied field goes back to its default."""
    posted = typed(visit, table, keys)
    stored = {key: [text] for key, text in shown(table, list(posted)).items()}
    return {key: posted[key] for key in changed(visit, stored)}


def typed(visit: Visit, table: object, keys: Sequence[str]) -> dict[str, object]:
    """The values on the screen, where they differ from the stored ones."""
    return {
        key: _read(text, getattr(table, key))
        for key, old in shown(table, keys).items()
        # A browser leaves out a box that is not ticked.
        if (key in visit.fields or isinstance(getattr(table, key), bool))
        and (text := visit.text(key).strip()) != old
    }


def edited(visit: Visit, name: str, stored: str) -> bool:
    """Whether the field holds a change that is to be written. Raises `ConflictError`."""
    return bool(changed(visit, {name: [stored]}))


def changed(visit: Visit, stored: Mapping[str, Sequence[str]]) -> list[str]:
    """The names whose posted values are to be written. Raises `ConflictError`."""
    names = [
        name
        for name, now in stored.items()
        if _plain(visit.fields.getlist(name)) not in (_plain(now), _was(visit, name, now))
    ]
    _check(visit, {name: stored[name] for name in names})
    return names


def check_seen(visit: Visit, name: str, stored: str) -> None:
    """Raises `ConflictError` if the page showed another value than the stored one."""
    _check(visit, {name: [stored]})


def _check(visit: Visit, stored: Mapping[str, Sequence[str]]) -> None:
    newer = {name: now for name, now in stored.items() if _was(visit, name, now) != _plain(now)}
    if newer:
        raise ConflictError(newer)


def _was(visit: Visit, name: str, stored: Sequence[str]) -> list[str]:
    return _plain(visit.fields.getlist(f"_was.{name}") or stored)


def _plain(values: Iterable[str]) -> list[str]:
    """Without the differences that a browser makes by itself."""
    texts = (text.replace("\r\n", "\n").replace("\r", "\n").strip() for text in values)
    return [text for text in texts if text]


def _spelt(key: str, value: object) -> str:
    """With nothing rounded away."""
    if value is None:
        return "off" if key in _OFF_IF_NONE else ""
    if isinstance(value, bool):
        return "on" if value else ""
    if isinstance(value, int | float) and (isinstance(value, Seconds) or key in _DURATIONS):
        sizes = (("d", 86400), ("h", 3600), ("m", 60))
        unit, size = next(((u, s) for u, s in sizes if value and value % s == 0), ("s", 1))
        return f"{value / size:.10g}{unit}"
    return f"{value * 100:.10g}%" if isinstance(value, float) else str(value)


def _read(text: str, old: object) -> object:
    if isinstance(old, bool):
        return bool(text)
    is_count = text.isdecimal() and len(text) < 10 and not isinstance(old, str)
    return int(text) if is_count else text or None
