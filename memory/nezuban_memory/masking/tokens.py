"""Find secrets that their own shape gives away: tokens with a known prefix, and private keys."""

import re
from collections.abc import Iterator
from functools import cache

# Each prefix and what follows it, under a character of the prefix. One search finds a whole group.
_BY_ANCHOR = {
    "_": (
        *((f"{kind}k_", r"(?:live|test)_\w{16,}") for kind in "sr"),  # Stripe
        ("whsec_", r"\w{20,}"),
        *((f"gh{kind}_", r"\w{20,}") for kind in "pousr"),
        ("github_pat_", r"\w{20,}"),
        ("gsk_", r"[A-Za-z0-9]{32,}"),  # Groq
        *((f"do{kind}_v1_", r"[0-9a-f]{64}\w*") for kind in "por"),  # DigitalOcean
        *((f"shp{kind}_", r"[0-9a-f]{32}\w*") for kind in ("at", "ca", "pa", "ss")),  # Shopify
        ("dckr_pat_", r"[\w-]{20,}"),
        ("lin_api_", r"[A-Za-z0-9]{32,}"),  # Linear
        ("ntn_", r"[A-Za-z0-9]{32,}"),  # Notion
        ("sbp_", r"[0-9a-f]{40}\w*"),  # Supabase
        ("hf_", r"[A-Za-z0-9]{30,}"),
        ("npm_", r"[A-Za-z0-9]{30,}"),
        ("tk_", r"[a-z0-9]{29}\b"),  # ntfy
    ),
    "-": (
        ("sk-", r"(?=[\w-]{0,80}[0-9A-Z])[\w-]{20,}"),  # Anthropic, OpenAI; not a kebab-case name
        ("glpat-", r"[\w-]{20,}"),
        *((f"xox{kind}-", r"(?=[\w-]{0,20}\d)[\w-]{10,}") for kind in "abeprs"),
        ("xapp-", r"\d-[\w-]{10,}"),
        ("xai-", r"[A-Za-z0-9]{32,}"),
        ("GOCSPX-", r"[\w-]{20,}"),
        ("pypi-", r"AgE[\w-]{30,}"),
        ("tskey-", r"[\w-]{16,}"),
        ("pplx-", r"[A-Za-z0-9]{32,}"),
        ("AGE-SECRET-KEY-", r"1[0-9A-Z]{50,}"),
    ),
    "I": (("AKIA", r"[0-9A-Z]{16,}"), ("ASIA", r"[0-9A-Z]{16}\b"), ("AIza", r"[\w-]{30,}")),
    "v": (("hvs.", r"[\w-]{24,}"),),  # Vault
    "2": (("ya29.", r"[\w.-]{20,}"),),
    "J": (("eyJ", r"[\w-]{8,400}\.[\w-]{8,}(?:\.[\w-]*)?"),),  # JSON Web Token
    "S": (("SG.", r"[\w-]{16,40}\.[\w-]{16,}"),),  # SendGrid
}
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    # Between the markers stands a key, and not code or prose that names them.
    r"(?=\s{0,20}\n|\\+[nr]|(?:(?!-----).){0,300}?[A-Za-z0-9+/]{16})"
    r"(?:(?:(?!-----).){0,20000}-----END [A-Z ]{0,40}-----"
    r"|(?:(?:\s|\\[nr]){1,20}[A-Za-z0-9+/=]{16,})+)"  # a key whose end was cut off
)


def find_tokens(text: str) -> Iterator[tuple[int, int]]:
    for anchor, openings in _BY_ANCHOR.items():
        if anchor in text:
            for found in _pattern(anchor).finditer(text):
                opening, _ = openings[(found.lastindex or 1) - 1]
                yield found.start() - opening.rindex(anchor), found.end()
    if "PRIVATE KEY" in text:
        yield from (found.span() for found in re.finditer(_PRIVATE_KEY, text, re.ASCII | re.DOTALL))


@cache
def _pattern(anchor: str) -> re.Pattern[str]:
    """A token starts a word, or follows a newline or tab that JSON has escaped."""
    choices = []
    for opening, rest in _BY_ANCHOR[anchor]:
        before, _, after = opening.rpartition(anchor)
        read = re.escape(before + anchor)
        edge = rf"(?<={read})(?:(?<![A-Za-z0-9]{read})|(?<=\\[nt]{read}))"
        choices.append(f"({edge}{re.escape(after)}{rest})")
    return re.compile(rf"{anchor}(?!---)(?=[\w.-]{{10}})(?:{'|'.join(choices)})", re.ASCII)
