"""The built-in templates of a language, under a resident's own overrides."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from nezuban_common import translations
from nezuban_common.toml_reader import (
    SettingError,
    TomlSyntaxError,
    did_you_mean,
    parse_toml,
    plain_key,
)
from nezuban_memory.errors import BadInputError, MemoryFaultError
from nezuban_memory.files import read_text
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.marks import FLUSH_PREFIX

LANGUAGES = translations.LANGUAGES
TYPED_LIMIT = 800  # a longer paste reaches the model as an attachment, which it trusts less
FLUSH_KEYS = ("flush", "flush_short", "flush_uncarried")

_FOLDERS = [
    Path(__file__).parents[1] / name for name in ("prompts", "hints", "distillation", "companion")
]
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
# These are typed as one line, most with a path.
_TYPED = {
    **dict.fromkeys(FLUSH_KEYS, "{note}"),
    "briefing_pointer": "{file}",
    "flush_invitation": "",
    "flush_crowded": "",
}
_NOTE_NAME_ROOM = 40


@dataclass(frozen=True)
class Templates:
    """The texts in force, and why any override was passed over."""

    texts: Mapping[str, str]
    faults: tuple[str, ...] = ()

    def say(self, key: str, /, **values: object) -> str:
        """Fill a template in one pass, so that braces in a value stay text."""
        return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), self.texts[key])


def load_templates(folder: MemoryFolder) -> Templates:
    texts = dict(built_in(folder.language))
    path = folder.prompts_file
    if not path.exists():
        return Templates(texts)
    try:
        overrides = parse_toml(read_text(path), fix="Mend it or remove it")
    except TomlSyntaxError as error:
        return Templates(texts, (f"cannot use {path}: {error}",))
    except MemoryFaultError as error:
        return Templates(texts, (str(error),))
    faults = []
    for written, value in overrides.items():
        key = plain_key(written.strip())
        try:
            texts[key] = check_override(folder, key, value)
        except ValueError as error:
            faults.append(f'cannot use "{written}" in {path}: {error}')
    return Templates(texts, tuple(faults))


def built_in(language: str) -> Mapping[str, str]:
    if language not in LANGUAGES:
        raise BadInputError(f'cannot speak "{language}": it has no templates. Use "en" or "ja".')
    return translations.load_texts(language, *_FOLDERS)


def check_override(folder: MemoryFolder, key: str, value: object) -> str:
    known_texts = built_in(folder.language)
    if key not in known_texts:
        raise SettingError(
            f"no template has that name. {did_you_mean(key, known_texts, cutoff=0)}"
        ).coded("no_prompt")
    if not isinstance(value, str) or not value.strip():
        raise SettingError("it holds no text. Give it some in quotes, or remove it.").coded(
            "required", field="text"
        )
    known = set(_PLACEHOLDER.findall(known_texts[key]))
    if key in FLUSH_KEYS:
        known.add("invitation")
    if unknown := sorted(set(_PLACEHOLDER.findall(value)) - known):
        offer = ", ".join(f"{{{name}}}" for name in sorted(known)) or "none"
        raise SettingError(
            f"{{{unknown[0]}}} is no placeholder. Remove it; this one has {offer}."
        ).coded("prompt_placeholder", field="text", name=unknown[0])
    return _typed_line(folder, value, _TYPED[key]) if key in _TYPED else value.strip()


def _typed_line(folder: MemoryFolder, text: str, placeholder: str) -> str:
    if placeholder and text.count(placeholder) != 1:
        raise SettingError(f"it must name the file once. Put one {placeholder} in it.").coded(
            "prompt_file", field="text", placeholder=placeholder
        )
    line = " ".join(
        (text.replace(placeholder, f" {placeholder} ") if placeholder else text).split()
    )
    for trap in ("@", "[[", ".md"):
        if trap in line:
            raise SettingError(f'an agent may act on "{trap}" in a typed line. Remove it.').coded(
                "prompt_trap", field="text", trap=trap
            )
    if line.endswith("\\") or not line.isprintable():
        raise SettingError(
            "it ends in a backslash or holds a control character. Remove that."
        ).coded("prompt_control", field="text")
    room = TYPED_LIMIT - len(FLUSH_PREFIX) - len(str(folder.inbox)) - _NOTE_NAME_ROOM
    if len(line) > room:
        raise SettingError(f"it has {len(line)} characters. Shorten it to {room}.").coded(
            "too_long", field="text", size=len(line), most=room
        )
    return line
