"""Hide recognisable secrets in text.

Every pattern opens with a literal, which the regex engine finds quickly, and no attempt that
fails reads more than a bounded stretch: the time is linear in the text.
"""

import re
from collections.abc import Iterator
from functools import cache

MASK = "(masked)"

_TOKENS = (
    ("sk-", r"(?=[\w-]{0,80}[0-9A-Z])[\w-]{20,}"),  # Anthropic, OpenAI; not a kebab-case name
    ("sk_", r"(?:live|test)_\w{16,}"),
    ("rk_", r"(?:live|test)_\w{16,}"),
    ("whsec_", r"\w{20,}"),
    ("gh", r"[pousr]_\w{20,}"),
    ("github_pat_", r"\w{20,}"),
    ("glpat-", r"[\w-]{20,}"),
    ("xox", r"[abeprs]-[\w-]{10,}"),
    ("xapp-", r"\d-[\w-]{10,}"),
    ("xai-", r"[A-Za-z0-9]{32,}"),
    ("AKIA", r"[0-9A-Z]{16}"),
    ("ASIA", r"[0-9A-Z]{16}\b"),
    ("AIza", r"[\w-]{30,}"),
    ("ya29.", r"[\w.-]{20,}"),
    ("hf_", r"[A-Za-z0-9]{30,}"),
    ("npm_", r"[A-Za-z0-9]{30,}"),
    ("pypi-", r"AgE[\w-]{30,}"),
    ("tskey-", r"[\w-]{16,}"),
    ("tk_", r"[a-z0-9]{29}\b"),  # ntfy
    ("eyJ", r"[\w-]{8,400}+\.[\w-]{8,}(?:\.[\w-]*)?"),  # JSON Web Token
)
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?>(?:(?!-----).){0,20000})-----END [A-Z ]{0,40}-----"
    r"|(?:(?:\s|\\[nr]){1,20}[A-Za-z0-9+/=]{16,}+)*)"  # a key whose end was cut off
)
# These are matched in lower case. Their first group is the secret.
_IN_CONTEXT = (
    ("://", r"[^\s/:@]{0,200}+:([^\s/\"']{1,200})@"),
    ("bearer ", r"(?=[\w.~+/-]{0,60}\d)([\w.~+/=-]{12,})"),
    ("authorization", r"[\\\"']{0,2}: {0,2}[\\\"']{0,2}(?:basic|token|bearer) ([\w.~+/=-]{8,})"),
    ("hooks.slack.com/services/", r"([\w/]{20,})"),
    ("/api/webhooks/", r"\d{5,30}/([\w-]{20,})"),
)
_PASSWORD_NAMES = ("password", "passwd", "passphrase", "_pass", "_pwd", "パスワード")
_KEY_NAMES = ("secret", "token", "apikey", "_key", "-key", "api key", "accesskey", "secretkey")
_KEY_OWNERS = ("api", "access", "secret", "private", "auth", "signing", "encryption", "master")
_ASSIGNED = (
    r"(?:\\?[\"']|\*\*)?(?P<sign> {0,20}(?::=|=>|[:=：＝])(?:\*\*)? {0,20})"
    r"(?:\\?(?P<quote>[\"'`])(?!\\?(?P=quote))(?P<quoted>[ -~]{4,500}?)\\?(?P=quote)"
    r"|(?P<bare>[!#-&*+\--:<-\[^_a-z|~]{4,}+))"
)
_NO_SECRET = frozenset({"none", "null", "true", "false", "string", "required", "optional", MASK})


def mask(text: str) -> str:
    """Replace API keys, tokens, private keys, and passwords in URLs or assignments."""
    pieces = []
    done = 0
    for start, end in sorted(_secrets(text)):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]]) if pieces else text


@cache
def _pattern(opening: str, rest: str) -> re.Pattern[str]:
    return re.compile(re.escape(opening) + rest, re.ASCII | re.DOTALL)


def _secrets(text: str) -> Iterator[tuple[int, int]]:
    for opening, rest in _TOKENS:
        if opening in text:
            # It starts a word, or follows a newline or tab that JSON has escaped.
            width = len(opening)
            edge = rf"(?:(?<![A-Za-z0-9].{{{width}}})|(?<=\\[nt].{{{width}}}))"
            yield from (found.span() for found in _pattern(opening, edge + rest).finditer(text))
    if "PRIVATE KEY" in text:
        yield from (found.span() for found in _pattern("", _PRIVATE_KEY).finditer(text))
    lower = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
    for opening, rest in _IN_CONTEXT:
        if opening in lower:
            yield from (found.span(1) for found in _pattern(opening, rest).finditer(lower))
    for name in (*_PASSWORD_NAMES, *_KEY_NAMES):
        if name in lower:
            for found in _pattern(name, _ASSIGNED).finditer(lower):
                if _is_secret(name, found):
                    yield found.span("quoted" if found["quoted"] else "bare")


def _is_secret(name: str, found: re.Match[str]) -> bool:
    """Tell a secret's value from code and prose, such as `token = read()` or `secret: patience`."""
    value = found["quoted"] or found["bare"]
    if name in {"_key", "-key"} and not found.string.endswith(_KEY_OWNERS, 0, found.start()):
        return False
    if value in _NO_SECRET or value.startswith(("$", "<", "{", "[", "**")):
        return False
    if found["quoted"]:
        return name in _PASSWORD_NAMES or (len(value) >= 6 and " " not in value)
    is_name = value.endswith(name) or re.match(r"[a-z_.]++\[|[a-z_]++(?:\.[a-z_]++)+$", value)
    if is_name or found.string.startswith("(", found.end()):
        return False
    if found["sign"] == "=" or name in _PASSWORD_NAMES:
        return found["sign"] != " = " or len(value) >= 8 or not value.isalpha()
    return len(value) >= 20 or (len(value) >= 8 and any(map(str.isdigit, value)))
