"""Finds and parses the rules files: the built-in ones, and a user's own."""

import codecs
from pathlib import Path

from nezuban_common.toml_reader import TomlSyntaxError, parse_toml
from nezuban_supervisor.errors import BadSettingError
from nezuban_supervisor.screen.table import Table

BUILT_IN = Path(__file__).with_name("agents")
_FIX = "Mend that line; a pattern goes in 'single quotes'"


def rules_files(folder: Path | None) -> dict[str, Path]:
    """The folder's rules files, by agent name in lower case."""
    try:
        paths = sorted(folder.iterdir()) if folder else []
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise BadSettingError(
            f"cannot list the screen rules in {folder}: {error.strerror}. "
            "Make it a folder that you can read."
        ) from None
    return {
        path.stem.lower(): path
        for path in paths
        if path.suffix.lower() == ".toml" and not path.name.startswith(".")
    }


def read_file(path: Path) -> Table:
    try:
        data = path.read_bytes()
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data.decode("utf-16" if wide else "utf-8-sig")
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        return Table(parse_toml(text, lead="it is not TOML: ", fix=_FIX), str(path))
    except OSError as error:
        why = f"{error.strerror}. Make it a file that you can read."
    except UnicodeDecodeError:
        why = "it is not UTF-8. Save it as UTF-8."
    except TomlSyntaxError as error:
        why = str(error)
    raise BadSettingError(f"cannot read the screen rules in {path}: {why}")
