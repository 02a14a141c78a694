"""Collects the console's texts: its own, each area's, and the service's reasons and steps."""

from pathlib import Path

from nezuban.texts import translate
from nezuban_common.translations import LANGUAGES, load_texts
from nezuban_supervisor.rollover.state import Phase, Reason

__all__ = ["LANGUAGES", "load_words"]


def load_words(language: str) -> dict[str, str]:
    """The texts by `table.key`."""
    words = {f"step.{phase}": translate(f"step.{phase}", language) for phase in Phase}
    for reason in Reason:
        text = translate(f"reason.{reason}", language)
        words[f"reason.{reason}"] = text[0].upper() + text[1:]
    folders = sorted(file.parent for file in Path(__file__).parent.rglob(f"{language}.toml"))
    return {**words, **load_texts(language, *folders)}
