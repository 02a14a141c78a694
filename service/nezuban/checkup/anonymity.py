"""Takes out of a text whatever could identify the person, or give access to anything of theirs."""

import re
import socket
from pathlib import Path

from nezuban.config.model import Config
from nezuban.home import Home
from nezuban.units.plan import account_name
from nezuban_common.paths import spellings
from nezuban_memory.masking import mask

_SHORTEST_SECRET = 6
_PATTERNS = (
    (r"\b[a-z][a-z0-9+]*://\S*[^\s.,)]", "<url>"),
    (r"[\w.+-]+@[\w-]+(\.[\w-]+)+", "<email>"),
    (r"[\w.-]+\.ts\.net\b", "<tailnet>"),
    (r"\b\d{1,3}(\.\d{1,3}){3}\b", "<address>"),
    (r"(?<=/projects/)[^/\s]+", "<project>"),  # its name is made from the project's path
)


def anonymised(text: str, home: Home, config: Config) -> str:
    for pattern, label in _PATTERNS:
        text = re.sub(pattern, label, text, flags=re.IGNORECASE)
    labels = _labels(home, config)
    for private in sorted(labels, key=len, reverse=True):
        # Not inside a longer word, or the user "ed" would be found in "saved".
        whole = rf"(?<![a-z0-9<]){re.escape(private)}(?![a-z0-9])"
        text = re.sub(whole, labels[private], text, flags=re.IGNORECASE)
    return mask(text)


def _labels(home: Home, config: Config) -> dict[str, str]:
    """Each private string, and what stands in its place."""
    host = socket.gethostname()
    labels = dict.fromkeys((host, host.partition(".")[0]), "<host>")
    labels |= dict.fromkeys((account_name(), Path.home().name), "<user>")
    labels.pop("nezuban", None)  # an account or machine made for it
    # A key may have been pasted where its file belongs.
    places = [(engine.key_file, "<key file>") for engine in config.engines.values()]
    for resident in config.residents.values():
        values = (*resident.env.values(), *resident.command[1:])
        labels |= {value: "<setting>" for value in values if len(value) >= _SHORTEST_SECRET}
        places += [(resident.dir, "<dir>"), (resident.strata, "<strata>")]
    for path, label in (*places, (home.root, "$NEZUBAN_HOME"), (Path.home(), "~")):
        if path:
            labels |= dict.fromkeys(map(str, (path, *spellings(path))), label)
    return {private: label for private, label in labels.items() if private.strip("/")}
