"""Marks what was searched for in a text, and takes a terminal's codes out of it."""

import html
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from markupsafe import Markup, escape

from nezuban.console.markdown import markdown
from nezuban_memory.controls import without_controls
from nezuban_memory.lookup.matches import Span, query_spans


@dataclass(frozen=True)
class Marker:
    """Templates see it as `mark`."""

    find: Callable[[str], Sequence[Span]]

    def text(self, text: str) -> Markup:
        text, pieces, done = _clean(text), [], 0
        for start, end in self.find(text):
            pieces += [escape(text[done:start]), Markup("<mark>{}</mark>").format(text[start:end])]
            done = end
        return Markup().join([*pieces, escape(text[done:])])

    def markdown(self, text: str) -> Markup:
        """The renderer escapes every < and > of the text, so the odd pieces are its own tags."""
        text = _clean(text)
        if not self.find(text):
            return markdown(text)
        pieces = re.split("(<[^>]*>)", str(markdown(text)))
        return Markup().join(
            Markup(piece) if place % 2 else self.text(html.unescape(piece))  # noqa: S704
            for place, piece in enumerate(pieces)
        )


def marker_of(query: str) -> Marker:
    return Marker(lambda text: query_spans(text, query) if query and text.strip() else ())


def _clean(text: str) -> str:
    """A progress bar redraws its line after a lone carriage return."""
    return without_controls(re.sub(r"\r+\n?", "\n", text))
