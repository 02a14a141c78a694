"""Read the value that stands at a place in a text, quoted or bare."""

from typing import NamedTuple

from nezuban_memory.masking.patterns import compiled
from nezuban_memory.masking.randomness import is_jumbled

_JUDGED = 200  # of a bare value's characters; the rest is read only if it is a secret
_BARE_CHARACTER = r"[!#-&*+\--:=?-Z^_a-z|~À-ÖØ-öø-ÿ０-９Ａ-Ｚａ-ｚ！＃-＆＊＋－＠＿]"
_BARE = rf"{_BARE_CHARACTER}{{1,{_JUDGED}}}"
_BARE_REST = rf"{_BARE_CHARACTER}*"
_SHELL_WORD = r"[!#-&(-\[\]-_a-~]{1,200}(?=\s|\\n|$)"
_NOT_CODE = r"(?=.*\d)(?=.*[A-Z])[^.:_/]+"  # P@ss(w0rd)x, but not f(1).x
_FOUR_GROUPS = r"(?=[a-z ]{0,16}[^\Waeiouy]{3})[a-z]{4}(?: [a-z]{4}){3}(?=\r?\n|$)"  # app password
_ANY_WORD = r"[!#-&(-\[\]-_a-~]{10,64}(?![!#-&(-\[\]-_a-~])"
_ENDS_BARE = r"[][(){}<>,;]"
_GOES_ON = (
    r"[;,&][A-Z]?[a-z_]{2}[A-Za-z_]{0,20}[=:]|</|<br|\)\.[a-z]{2}"  # to a setting, tag or call
)
_OPENING = r"""(?:[bruBRfL@NE]|br|rb)?(\\{0,3}(?:"{3}|'{3}|["'`“‘「『＂]))"""
_CLOSERS = str.maketrans("“‘「『", "”’」』")
_LONGEST_QUOTED = 4000
_NEXT_PARAMETER = r"&(?:amp$|[\w.%-]{1,40}=|&)"


class Literal(NamedTuple):
    """A value without its quotes. Of a very long one, `text` is the beginning."""

    text: str
    start: int
    end: int
    quote: str

    def span(self, text: str) -> tuple[int, int]:
        if not self.quote and self.end - self.start >= _JUDGED:
            rest = compiled(_BARE_REST).match(text, self.end)
            return self.start, rest.end() if rest else self.end
        return self.start, self.end


def read_literal(text: str, start: int, *, in_shell: bool = False) -> Literal | None:
    """In a shell or an `.env` file, commas and brackets can be part of a bare value."""
    if opening := compiled(_OPENING).match(text, start):
        return _quoted(text, opening.end(), opening[1])
    if generated := _generated(text, start):
        return generated
    found = compiled(_FOUR_GROUPS).match(text, start) or compiled(_BARE).match(text, start)
    if not found:
        return None
    value = found[0]
    if len(value) == _JUDGED:
        return Literal(value, start, found.end(), "")
    word = compiled(_SHELL_WORD).match(text, start)
    if word and not _is_syntax(word[0], value):
        value = word[0] if in_shell or compiled(_NOT_CODE).fullmatch(word[0]) else value
    if "&" in value and (parameter := compiled(_NEXT_PARAMETER).search(value)):
        value = value[: parameter.start()]
    value = value.rstrip(".:！").removesuffix("**")
    return Literal(value, start, start + len(value), "")


def _generated(text: str, start: int) -> Literal | None:
    """A generated password can hold brackets and commas, which would end any other value."""
    word = compiled(_ANY_WORD).match(text, start)
    value = word[0].rstrip(".,;:)]}") if word else ""
    if not compiled(_ENDS_BARE).search(value) or compiled(_GOES_ON).search(value):
        return None
    return Literal(value, start, start + len(value), "") if is_jumbled(value) else None


def _is_syntax(word: str, value: str) -> bool:
    """Whether what follows the plain part of a word is a call, a separator or another setting."""
    rest = word[len(value) :]
    return "=" in rest or "(masked)" in word or not rest[-1:].isalnum()


def _quoted(text: str, start: int, quote: str) -> Literal | None:
    closer = quote.translate(_CLOSERS)
    limit = start + _LONGEST_QUOTED
    end = text.find(closer, start, limit)
    for _ in range(8):  # an escaped quote is part of the value
        if end <= start or text[end - 1] != "\\" or text[end - 2] == "\\":
            break
        end = text.find(closer, end + 1, limit)
    if end < 0 or text.find("\n", start, end) >= 0:
        cut_off = compiled(_BARE).match(text, start)
        if cut_off and text[cut_off.end() : cut_off.end() + 1] in {"", "\n"}:
            return Literal(cut_off[0], start, cut_off.end(), "")
        return None
    value = text[start : min(end, start + _JUDGED)]
    if (text[start] in " ,;)]}" and not is_jumbled(value)) or text.startswith(
        "_", end + len(closer)
    ):
        return None  # the quote closed a string, as in print("password: ", x, "!")
    return Literal(value, start, end, quote)
