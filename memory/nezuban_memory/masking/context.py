"""Judge a value by what stands around it: the same word can be a password, a variable or prose."""

import re
from typing import NamedTuple

from nezuban_memory.masking.names import Promise, words_of
from nezuban_memory.masking.patterns import compiled
from nezuban_memory.masking.randomness import is_jumbled, is_mixed, is_random
from nezuban_memory.masking.values import is_member, is_variable

_SETTING_CALL = (
    r"(?i)(?:set|put|define|env(?:iron)?\.?|add|insert|fill|property)\w{0,20}"
    r"""\( ?\\?["':]#?$"""
)
_FIRST_ITEM = r"""\(\s*\\?["':]#?$"""
_SETTER = r"(?i)(?:^|\.)(?:set|with)|\.(?:password|(?:api|access|secret|auth)\w*|token)$"
_SETTING_COMMAND = (
    r"(?:(?:^|[\n;&`$>])[ \t]*(?:ENV|ARG|SET|set)|\b(?:[Ss]et[Ee]nv|setx|set -\w+)) +$"
)
_NETRC = r"\b(?:machine [\w.-]+|default)\s+login [\w@.-]+\s+$"
_POINTED_AT = frozenset({"this key", "my key", "new key"})
_CHECKS = frozenset({"test", "check", "validate", "verify", "should"})
# In Japanese, what follows a place, a tool or a comparison, and not a password.
_ABOUT_IT = r"[ 　]?(?:の|と同|から|に(?:保存|保管|入れ|あり|ある|書)|で(?:管理|生成|保|送))"
_DIRECTIVES = frozenset({"requirepass", "masterauth", "rootpw", "auth_pass"})
_MORE_WORDS = r"[ ,]{1,3}[A-Za-z0-9]{1,30}(?![\w=:-]|\.\w)|[ 　]?[ぁ-んァ-ヶ一-龠]"
_THAT_IS_IT = r"[ 　]?(?:です|でした|だよ|で(?:ログイン|入|お願い)|に(?:変|設定|し)|を(?:使|入力))"
_OPERATOR = r"(?!;\w| (?:\|\|?|&&|>) )(?:\??[,;)\]}]| ?(?:[-+*/%?|&<>=!{]{1,3} |\{))"
_WORD_OF_PROSE = r"(?:[A-Za-z][a-z]{2,12}(?:ed|tion|ive|[ai]ble|ly|ment|ness)|non[a-z-]+)"
# Digits that are more than a version's, as in python3.11 or gpt-4o.
_MADE_UP = r"[A-Za-z]\d+[A-Za-z]+\d|\d[A-Za-z]+\d+[A-Za-z]|[A-Za-z]\d{3}|\d{3}[A-Za-z]"


class Assignment(NamedTuple):
    """A name and the value after it. `link` is the kind of `sign` that stands between them."""

    before: str
    name: str
    promise: Promise
    link: str
    sign: str
    value: str
    quote: str
    after: str

    @property
    def is_flag(self) -> bool:
        return self.name.startswith("-")

    @property
    def runs_on(self) -> bool:
        """Whether the value is only one word of a sentence."""
        return bool(compiled(_MORE_WORDS).match(self.after)) and not self.is_announced

    @property
    def is_announced(self) -> bool:
        """Whether the Japanese that follows says that this is the value."""
        return bool(compiled(_THAT_IS_IT).match(self.after))


def gives_secret(found: Assignment) -> bool:
    """Whether a value that could be a secret is given as one here."""
    if found.name.endswith("パス") and re.search(r"[/\\]|\.[a-z]{1,4}$", found.value):
        return False  # here the word means a path
    if _is_generated(found):
        return True
    is_code = found.quote == "`" and (is_member(found.value) or _is_command(found))
    if is_code or (not found.quote and _is_code(found.value, found.after)):
        return False
    if words_of(found.name)[-1:] == ["pin"] and not found.value.isdigit():
        return False
    if _sets_value(found):
        return bool(found.quote) or _is_bare_secret(found)
    is_in_list = found.link == "listed" and not compiled(_FIRST_ITEM).search(found.before)
    return found.link not in {"element", "called"} and not is_in_list and _is_mentioned(found)


def _is_command(found: Assignment) -> bool:
    return found.sign == "=" and " " in found.value


def _is_generated(found: Assignment) -> bool:
    if found.after.startswith(("(", "[", "<")) or not is_jumbled(found.value):
        return False
    return (found.link == "said" and found.promise > Promise.FAINT) or _sets_value(found)


def _sets_value(found: Assignment) -> bool:
    match found.link:
        case "listed":
            is_argument = found.is_flag and not found.value.startswith("-")
            return is_argument or bool(compiled(_SETTING_CALL).search(found.before))
        case "spaced":
            is_setting = found.name.isupper() or "_" in found.name
            command = compiled(_SETTING_COMMAND if is_setting else _NETRC)
            return found.is_flag or found.name in _DIRECTIVES or bool(command.search(found.before))
        case "called":
            is_declared = found.before.lower().endswith("string ")
            return is_declared or bool(compiled(_SETTER).search(found.name))
        case "element":
            return found.after.startswith(("</", "]]>"))
    return found.link in {"assigned", "typed", "paired", "fallback"}


def _is_code(value: str, after: str) -> bool:
    """Whether a bare value is a member or a flag, or opens a call, a subscript or a generic."""
    opens = after.startswith(("(", "[", "<")) and not after.startswith(("</", "(masked)"))
    if (opens and re.fullmatch(r"[\w.:>$@&*!?-]+", value)) or value[-1] + after[:1] == "->":
        return True
    return is_member(value.lstrip("&*!")) or bool(re.match(r"-+(?:[a-z-]+(?:=|$)|\w?\d*$)", value))


def _is_bare_secret(found: Assignment) -> bool:
    value, name, sign = found.value, found.name, found.sign
    if is_random(value):
        return True
    if value.isdigit():
        return sign == "=" or not found.runs_on
    in_code = bool(compiled(_OPERATOR).match(found.after)) and sign + found.after[:1] != "=;"
    is_setting = not in_code and (found.is_flag or (name.isupper() and " =" not in sign))
    if is_variable(value):
        return is_setting
    if is_mixed(value):
        is_numbered = re.fullmatch(r"[a-z]+\d", value)  # token = error2 ?? other
        return not (in_code and is_numbered) or found.promise is Promise.PASSWORD
    if in_code or name.startswith("test_"):
        return False
    return sign == "=" or found.is_flag or found.link == "spaced" or _is_lone_word(found)


def _is_lone_word(found: Assignment) -> bool:
    """Tell `password: swordfish` from `Password: accepted` and `secret: keep it short`."""
    if found.runs_on or compiled(_WORD_OF_PROSE).fullmatch(found.value):
        return False
    is_result = found.value.isupper() or not _CHECKS.isdisjoint(words_of(found.name)[:1])
    if is_result and not found.name.isupper():
        return False
    if found.promise is Promise.PASSWORD:
        return found.sign != " = " or len(found.value) >= 8
    return found.name.isupper() or len(found.value) >= 12


def _is_mentioned(found: Assignment) -> bool:
    """A value that only follows the name, as in a sentence or a table, must look the part."""
    value, link = found.value, found.link
    if is_member(value) or is_variable(value) or re.search(r"=[^=]|^-", value):
        return False
    is_command = found.name == "passwd" and link == "spaced"  # what follows is a user
    if is_command or compiled(_ABOUT_IT).match(found.after):
        return False
    if found.promise is not Promise.PASSWORD:
        is_told = (
            found.promise > Promise.FAINT or link in {"said", "cell"} or found.name in _POINTED_AT
        )
        return is_told and (is_random(value) or bool(compiled(_MADE_UP).search(value)))
    if is_mixed(value):
        return len(value) >= 6
    if found.quote:
        is_sql = link == "spaced" and found.name.lower() == "password" and found.quote == "'"
        return is_sql or link in {"said", "compared"} or found.quote in "「『"
    is_announced = found.is_announced and not value[0].isupper()  # a product's name
    return link == "said" and (is_announced or (value.isdigit() and not found.runs_on))
