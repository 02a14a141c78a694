"""Find secrets that are given under a name: in code, settings, flags, headers and sentences."""

from collections.abc import Iterator

from nezuban_memory.masking.context import Assignment, gives_secret
from nezuban_memory.masking.literals import read_literal
from nezuban_memory.masking.names import (
    STEMS,
    WIDE_STEMS,
    promise_of,
)
from nezuban_memory.masking.patterns import compiled
from nezuban_memory.masking.randomness import is_random
from nezuban_memory.masking.values import is_secret

_QUOTE = r"""\\{0,3}["'`]"""
_SPACE = r"[ \t　]{0,40}(?![ \t　])"
_BREAK = r"(?:\s|\\n){0,60}(?!\s|\\n)"
_TYPE = r"[\w&'.|?<>\[\], ]{1,50}?"
_DECLARED = r"(?:string|text|\[\]byte|as\ string|\{\ get;[\w; ]{1,20}\})"  # Go, SQL, VB, C#
_TAIL = r"(?:[\w-]|\.(?=[a-z])|[ァ-ヶーｦ-ﾟａ-ｚ０-９]|番号){0,40}"
_FOR = (
    r"(?:\ is\ generated)?\ (?:for|of|to|on)(?:\ [\w@.'%-]{1,30}){1,4}?"
    r"(?=:|\ is\ |\ was\ |(?<=')\ =)"
)
_POINTING = (  # "probably", "this one", "as follows"
    r"(?:(?:たぶん|多分|確か|これ|こちら|(?:以下|下記|次)(?:の(?:通り|とおり))?)"
    r"(?:です)?[。、:：]?)?"
)
# What can stand between a name and its value. The group's name says which kind it was.
_LINK = rf"""(?x)
      (?:{_QUOTE}|</(?:key|name)>)?,?{_BREAK}(?:\{{{_BREAK})?
        (?P<paired>(?:{_QUOTE})?(?:value|default|content)(?:{_QUOTE})?{_SPACE}[:=]{_SPACE}
          |<(?:string|value)>|--(?:body|value|secret-string)[ =]|--type\ \w{{1,20}}\ --value\ )
    | (?P<element>"?(?:\ [\w:]{{1,20}}="[^"\n]{{0,40}}"){{0,3}}>(?:<!\[cdata\[)?)
    | (?P<called>[({{](?={_QUOTE}))
    | (?:{_QUOTE}|\*\*|[」』】＞》])?(?:\]|\[\w{{0,20}}\]|\)(?=[ :]))?
      (?:\ ?[(（](?!masked\))[^()（）\n]{{1,30}}[)）]|{_FOR})?
      (?:
        (?P<typed>(?:\??\ ?:\ ?{_TYPE}|\ {_DECLARED})
          \ ?=\ ?(?=[\w:.\[\]]{{0,30}}\(?(?:default=)?[br]?{_QUOTE}))
      | {_SPACE}(?P<compared>[=!]==?(?={_SPACE}{_QUOTE}))
      | {_SPACE}(?P<assigned>:=|=>|<-|(?:\?|\|\||\?\?)?=(?![=~])|:-(?=\w)|:(?!:|//)
          |[：＝→⇒]|(?<=[】＞》]))(?:\*\*(?=[ 　`]|\w))?
      | {_SPACE}(?P<fallback>\|\||\?\?|\?:|(?:or|(?<=\)\ )\{{)(?=\ {_QUOTE}))
      | (?P<listed>,{_BREAK}(?=[br]?{_QUOTE}))
      | {_SPACE}(?P<cell>\|)
      | (?P<said>(?:\ is|\ was|'?(?<=')s)(?:\ now|\ set\ to)?[: ]
          |\ (?:changed\ |set\ |reset\ )?to\ (?=\S)|\ (?:--?>?|[–—])\ |\ ?、
          |\ ?(?:は|を|が|って|も|なら)[、:：]?{_POINTING}
          |[ぁ-ん一-龠]{{1,8}}[ぁ-ん][:：])
      | (?P<spaced>[ \t　]|(?=[「『])|(?=\r?\n[\w+/=-]{{16}}))
      ){_SPACE}
    """
# These three are matched backwards from the stem.
_HEAD = r"[\w.-]{0,60}"
_WIDE_HEAD = r"[^\s　!-,/:-@\[-^`{-~、。「」【】（）：＝・ぁ-ん]{0,20}"
_OWNER = r" [A-Za-z]{2,12}(?![A-Za-z])"
_PRELUDE = r"""(?xi)
      (?:bearer|basic|token)\ (?=\S) | pass:(?=\S)
    | [|>][-+]?\r?\n[ \t]{1,40}(?=\S+(?:\r?\n|$))      # a YAML block
    | \(?\r?\n[ \t　]{0,40}(?=["'`]|[!-9;-<>-~]{6,200}(?:\r?\n|$))
    | \*\*(?=\w)
    | \[\s{0,40}(?=["'][\w+/=.-]{16})                   # a list
    | (?:(?:new\ )?(?:[a-z_]{1,20}(?:\.|::))?
        (?:secret\w{0,10}|some|from|new|string|str|bytes?|\[\]byte|field|ptr|b64decode
          |convertto-securestring)
        [( ](?:default=)?){1,3}(?=b?\\?["'])
    """
_USER = r"""(?i)user(?:name)?["']? ?[:=] ?\S+[\s/]+["']?$"""
_FIRST_TARGET = r"(?:^|\n)[ \t]*[\w.]+, $"
_COMMA = r"""["'], (?=["'])"""
_NEXT_ITEM = r"""["'],\s{0,40}["']([\w+/=.-]{16,200})(?=["'](?!\s?:))"""


def find_assigned(text: str, lower: str) -> Iterator[tuple[int, int]]:
    for stem in STEMS if text.isascii() else STEMS + WIDE_STEMS:
        if stem in lower:
            done = 0
            for found in compiled(stem + _TAIL).finditer(lower):
                if found.start() >= done and (span := _secret_after(text, lower, *found.span())):
                    yield span
                    done = span[1]
                    while (item := compiled(_NEXT_ITEM).match(text, done)) and is_random(item[1]):
                        yield item.span(1)
                        done = item.end()


def _secret_after(text: str, lower: str, stem: int, end: int) -> tuple[int, int] | None:
    link = compiled(_LINK).match(lower, end)
    if not link:
        return None
    before, name = _name_at(text, stem, end)
    promise = promise_of(name)
    if not promise:
        return None
    sign, kind = link[0], link.lastgroup or ""
    prelude = compiled(_PRELUDE).match(text, link.end())
    in_shell = (sign == "=" and name.isupper()) or name.startswith("-")
    value = read_literal(text, (prelude or link).end(), in_shell=in_shell)
    if value and before.endswith(", ") and compiled(_FIRST_TARGET).search(before):
        second = compiled(_COMMA).match(text, value.end)  # user, password = "ann", "..."
        value = read_literal(text, second.end()) if second and sign == " = " else value
    if not value or not is_secret(value.text, promise, name):
        return None
    is_heading = not sign and prelude and "\n" in prelude[0]
    if is_heading and not (is_random(value.text) and before[-1:] in {"", "\n"}):
        return None
    on_next_line = prelude and "\n" in prelude[0] and not value.quote
    if on_next_line or (sign == ":" and before.endswith(('"', "'", "/"))):  # "pw:api"
        kind = "near"
    after = text[value.end + len(value.quote) : value.end + 40]
    found = Assignment(before, name, promise, kind, sign, value.text, value.quote, after)
    return value.span(text) if gives_secret(found) else None


def _name_at(text: str, stem: int, end: int) -> tuple[str, str]:
    """The text before the name that holds this stem, and the name."""
    before = text[max(0, stem - 100) : stem]
    head = compiled(_HEAD if text[stem].isascii() else _WIDE_HEAD).match(before[::-1])
    length = head.end() if head else 0
    before, name = before[: len(before) - length], text[stem - length : end]
    if before.endswith("\\") and name.startswith(("n", "t")):  # a break that JSON has escaped
        return before[:-1] + "\n", name[1:]
    owner = name.lower() in {"key", "token", "キー"} and compiled(_OWNER).match(before[::-1])
    if owner and (owner[0].isupper() or not name.isupper()):  # "API key", but not "export TOKEN"
        return before[: -owner.end()], f"{owner[0][::-1]}{name}".lower()
    if name.lower() == "pass" and compiled(_USER).search(before):
        return before, "user pass"
    return before, name
