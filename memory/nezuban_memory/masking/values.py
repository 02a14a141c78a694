"""Judge whether a value is a secret, or a number, type, reference, placeholder or prose."""

import re
import unicodedata

from nezuban_memory.masking.names import SECRET_WORDS, Promise, word_set, words_of
from nezuban_memory.masking.patterns import compiled
from nezuban_memory.masking.randomness import is_jumbled, is_mixed, is_random

MASK = "(masked)"

# What is said of a password in place of giving it: types, states, results and variables.
_ORDINARY = word_set(
    "none null nil undefined true false yes off empty blank unset unknown todo tbd fixme same "
    "default optional required string bytes text integer number boolean bool char varchar object "
    "array list dict float value data input field type self this void hidden auto random plain "
    "plaintext fail failure error success skip xfail xpass okay done valid invalid incorrect "
    "correct wrong weak strong medium good short long missing pending present absent reset sent "
    "lost forgotten mismatch match mandatory necessary important secure insecure sensitive "
    "available unavailable nullable read write inherit include omit always never ask prompt "
    "login user username name email account host port result config options args params env "
    "environment vault keychain keyring bitwarden bcrypt scrypt argon hash cleartext bearer basic "
    "digest oauth json yaml uuid redacted example placeholder dummy await lambda function return "
    "async new here below above following later manual other custom state status line answer "
    "response request entry candidate attempt authentication authorization verification "
    "validation rotation generation encryption confirmation policy manager timeout running "
    "passing failing loading working nothing anything something whatever unicode stdin "
    "passwort kennwort senha wachtwoord "
    "open ai anthropic google github slack wrapper exception provider "
    "alphanumeric numeric buffer symbol forgot broken flaky "
    "passed failed skipped expired revoked changed updated rotated hashed encrypted masked"
)
_GRAMMAR = word_set(
    "a an the is are was be been must should can cannot may not no do does to of in on at for "
    "from with and or your you it its this that please enter least too see use has have will if"
)
_PLACEHOLDER = r"""(?x)
      \$[{(] | \$[A-Za-z]+\d?$ | \$[A-Za-z]*[_:.>-][\w:.>-]*$ | \$[A-Z_0-9]+$
    | \#\{ | \{\{ | <% | <\?
    | .*\$\{ | .*\{[\w.\[\]]*\} | <.*>$ | \[.*\]$ | \(.*\)$ | %\w+%$ | %\(\w+\) | .{0,12}%[sdrv]$
    | \*\w+\*$
    | __\w+__$ | @\w+@$ | .*(?:\.\.\.|…|\*\*\*) | [\W_]*$ | (?i:(?:.*[-_])?x{3,}(?:[-_]x+){0,8}$)
    | (?i:(?:your|insert|replace|enter|put)(?:[-_ ]|api|pass|token|secret|key))
    | (?i:.*[-_ ](?:here$|your[-_]))
    """
_SOMETHING_ELSE = r"""(?xi)
      (?:[a-z][a-z0-9+]{1,12}://|arn:|projects/|/(?:tmp|run|var|etc|home|users|opt|usr)/|vault:|env:|file:)
    | [\w./-]+\.(?:pem|key|crt|json|ya?ml|toml|txt|env|ini|conf|py|[jt]sx?|go|rs|rb|md|p12|jks)
      (?::+\w+)*$
    | \d{4}[-/]\d\d?[-/]\d\d?(?:t[\d:.+z-]+)?$ | [v^~>=]*\d+(?:\.\d+)+[a-z]{0,3}$ | \d+[-/~]\d+$
    | \d{1,4}[+-]?(?:[kmhd%]|[mn]?s|px|min|days?|bits?|bytes?|char[a-z]*|digits?)$ | \#[0-9a-f]{6}$
    | (?:sha|md|aes|rsa|[hre]s|utf|base|argon|pbkdf|oauth|ed|[uif]|u?int|bytes|float|tls|wpa|fido|x
        |rfc|iso|pkcs)
      -?\d{1,5}(?:i?d|_t|array|url|[lb]e|\.\d|mb\d)?
      (?:[-_/+](?:gcm|cbc|psk|hmac|[a-z]{3,}ed|sha-?\d+))*$
    | \d+k?(?:tokens|_base)$ | [a-z]+\d+k_base$ | 0x[0-9a-f]{1,4}$ | \d\*[a-z]+$
    | (?-i:[a-z0-9._+-]+@[a-z0-9.-]+\.(?:com|org|net|edu|io|dev|jp))$
    | (?:scram|hmac)-sha-?\d+$ | 1password$ | [2m]fa$ | n/a$ | .*(?:\][+*]|\\[wds][+*])
    """
_PATH = (
    r"(?![./]\w*(?:[a-z\d][A-Z]\w*\d|\d\w*[a-z\d][A-Z])\w*$)"  # not /Xk9mQ2v
    r"(?:(?:~|\.\.?)?(?:/[\w.@-]+)+/?|[A-Za-z]:\\.*|[a-z_.-]+(?:/[a-z_.-]+)+|\.\w+)"
)
_CONSTANT = r"_*[A-Z]+\d{0,3}(?:_+(?:[A-Z]+\d{0,3}|\d{1,3}(?=_)))+"
_MEMBER = r"[@$]?[A-Za-z_]\w*(?:(?:[?!]?\.|->|::)[A-Za-z_#]\w*)+!?"
_IDENTIFIER = (
    r"(?:[@:&*!-]{1,2})?[A-Za-z_]+(?:\d{1,3}_[A-Za-z_]+|\d+[A-Z]\w*(?:Key|Token|Type)s?|\d)?[?!]?"
)
_CJK = r"[^\x00-\u052f]"  # and every other script after Cyrillic
_LONGER_THAN_WORDS = r"(?!.*(?:ity|ities|tions?|ments?|ly|ness|ing|ed)$)[a-z]{16,}"
_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_RULE_OR_COUNT = r"(?:required|nullable)\||\d+(?:st|nd|rd|th)\b|\d+-(?:bit|char|digit)"
_SECRETS_NAME = r"(?:[a-z]+-)+(?:credentials|creds|tls|certs?|auth|secrets)"  # in Kubernetes
_FEWEST_DIGITS = {Promise.PASSWORD: 4, Promise.KEY: 8, Promise.VAGUE: 16}


def is_secret(value: str, promise: Promise, name: str = "") -> bool:
    """Whether a literal value, given under a name with this promise, can be a secret."""
    value = unicodedata.normalize("NFKC", value)
    is_too_short = len(value) < (4 if promise is Promise.PASSWORD else 6)
    if is_too_short or (promise is Promise.FAINT and not is_random(value)):
        return False
    if promise > Promise.FAINT and is_jumbled(value):
        return True
    if _is_something_else(value):
        return False
    if value.isdigit():
        return len(value) >= _FEWEST_DIGITS[promise]
    if is_random(value):
        return promise > Promise.FAINT or not compiled(_UUID).fullmatch(value)
    is_no_word = is_mixed(value) or bool(compiled(_LONGER_THAN_WORDS).fullmatch(value))
    is_made_up = (promise > Promise.VAGUE or is_no_word) and not _is_wording(value, name)
    return is_made_up or (promise is Promise.PASSWORD and _is_passphrase(value, name))


def is_member(value: str) -> bool:
    """Whether it reads as `config.db.password` or `Kind::Name`, and not as `Blue.Sky7`."""
    if not compiled(_MEMBER).fullmatch(value) or is_random(value):
        return False
    return not re.search(r"\d\d$|^[A-Z][a-z]+\.[A-Za-z]+\d$", value)


def is_variable(value: str) -> bool:
    """Whether it is written as programs write names: `user_input`, `newPassword`, `SecretStr`."""
    if not compiled(_IDENTIFIER).fullmatch(value) or is_random(value):
        return False
    words = words_of(value)
    if words[:2] in (["my", "secret"], ["super", "secret"]):
        return False
    if not SECRET_WORDS.isdisjoint(words[-1:]) or re.match(r"Token[A-Z]", value):
        return True
    if len(words) < 2 or value[-1] in "0123456789!":
        return not value[0].isalpha() and not value[-1].isdigit()
    if re.fullmatch(r"(?:[A-Z][a-z]+)+", value):  # a type, or BlueHeron
        return any(word in _ORDINARY or word in SECRET_WORDS or len(word) < 4 for word in words)
    return True


def _is_something_else(value: str) -> bool:
    is_label = not value.isascii() and value.isalpha() and value.istitle()  # Contraseña
    if is_label or MASK in value or compiled(_CJK).search(value):
        return True
    if any(compiled(each).match(value) for each in (_PLACEHOLDER, _SOMETHING_ELSE)):
        return True
    is_name = any(compiled(each).fullmatch(value) for each in (_PATH, _CONSTANT))
    return is_name and not is_random(value)


def _is_passphrase(value: str, name: str) -> bool:
    """Whether it is several words, of which none belongs in a message about a password."""
    words = value.lower().split()
    if len(words) < 3 or not all(map(str.isalnum, words)) or value != value.strip():
        return False
    if value[0].isupper() and not (name.isupper() or "phrase" in name.lower()):
        return False  # a label, perhaps in another language
    grammar = [word for word in words if word in _GRAMMAR]
    is_message = not _ORDINARY.isdisjoint(words[1:]) or not SECRET_WORDS.isdisjoint(words)
    is_free = not grammar or (len(words) > 4 and grammar in (["the"], ["a"], ["is"], ["and"]))
    return is_free and not is_message and not any(map(str.isdigit, words))


def _is_wording(value: str, name: str) -> bool:
    """Whether it is a sentence, a state such as `expired`, or only the name over again."""
    words = words_of(value)
    if compiled(_RULE_OR_COUNT).match(value) or (" " in value and _is_sentence(value, words)):
        return True
    if is_mixed(value) or (words == ["secret"] and "secret" not in name.lower()):
        return False
    if re.fullmatch(r"[a-z]+-[a-z]+", value) and words[1] in _ORDINARY:  # case-sensitive
        return True
    if words_of(name)[-1:] == ["secret"] and compiled(_SECRETS_NAME).fullmatch(value):
        return True
    unknown = set(words) - _ORDINARY - _GRAMMAR - SECRET_WORDS - {"x", "api", "old", "current"}
    return not unknown or (not SECRET_WORDS.isdisjoint(words) and unknown <= set(words_of(name)))


def _is_sentence(value: str, words: list[str]) -> bool:
    """Tell a message or a label from a passphrase."""
    if value[0].isupper() and (value[1:].islower() or not SECRET_WORDS.isdisjoint(words)):
        return True
    if len(words) < 4 and not _ORDINARY.isdisjoint(words[:1]):
        return True
    return not _GRAMMAR.isdisjoint(words) or value.endswith((".", ":", " ", "?"))
