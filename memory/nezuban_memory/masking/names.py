"""Judge how strongly a name, such as `DB_PASSWORD` or `max_token`, promises a secret."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache

from nezuban_memory.masking.patterns import compiled


class Promise(IntEnum):
    """The stronger the promise, the less a value must look like a secret to be masked."""

    NONE = 0  # password_file, sort_key
    FAINT = 1  # key, token_for_ci: only a long random value
    VAGUE = 2  # token, pass: letters mixed with digits or signs
    KEY = 3  # api_key, client_secret: words too, but not a count
    PASSWORD = 4  # anything that is not plainly something else


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Every name that promises anything holds one of these, in lower case.
STEMS = ("pass", "pw", "secret", "token", "key", "auth", "cred", "salt", "pin", "psk")
_JAPANESE = {
    "パスワード": "password",
    "ﾊﾟｽﾜｰﾄﾞ": "password",
    "ぱすわーど": "password",
    "パスフレーズ": "password",
    "パスコード": "password",
    "パスワ": "password",
    "暗証番号": "password",
    "合言葉": "password",
    "パス": "pass",  # also a path
    "シークレット": "secret",
    "トークン": "token",
    "認証情報": "credential",
    "秘密鍵": "private_key",
    "キー": "key",
    "鍵": "key",
}
WIDE_STEMS = tuple(
    word_set("パス ﾊﾟｽ ぱす 暗証 合言葉 シークレット トークン 認証情報 キー 鍵 ｐｗ ｐａｓｓ")
)
_JAPANESE_QUALIFIERS = {
    "アクセス": "access",
    "認証": "auth",
    "暗号化": "encryption",
    "暗号": "encryption",
    "署名": "signing",
    "秘密": "secret",
    "ライセンス": "license",
    "マスター": "master",
    "共有": "shared",
    "公開": "public",
    "キャッシュ": "cache",
    "最大": "max",
    "コード": "code",
}
_ENGLISH = _JAPANESE | _JAPANESE_QUALIFIERS
_TRANSLATED = "|".join(_ENGLISH)
_WORD = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])"
# Names that are written without a break: PGPASSWORD, apikey.
_COMPOUND = r"(.*?)(password|passwd|passphrase|passcode|secret|token|key|pass|pwd|pw|auth|salt)"

_PASSWORDS = word_set("password passwd passphrase passcode psk")
_SHORT_PASSWORDS = word_set("pass pwd pw")
_VAGUE = word_set("credential credentials creds authorization passwords secrets passkey")
_FAINT = word_set("auth salt keys tokens")
SECRET_WORDS = _PASSWORDS | _SHORT_PASSWORDS | _VAGUE | _FAINT | {"secret", "token", "key", "pin"}
_KEY_OWNERS = word_set(
    "api access secret private priv auth signing encryption encrypt master license licence app "
    "client account shared subscription hmac aes jwt bearer refresh bot oauth admin service deploy "
    "webhook security wifi"
)
_PASSWORD_OWNERS = word_set(
    "db database user admin root smtp mail email ftp sftp ssh mysql pg postgres redis mongo ldap "
    "proxy auth login wifi wpa vpn store key keystore require rabbitmq default bind sudo become "
    "basic app master"
)
_PIN_OWNERS = word_set("card sim user admin door bank atm phone security device unlock my the")
# Before the secret's word, these say that it is no secret: host_key is none, but HOST_PASS is one.
_NEVER = word_set("max min num has is pull ask")
_COUNTED = _NEVER | word_set("first second last next start end total all tests n")
_NOT_PASSWORDS = _COUNTED | word_set("by com sur render compiler")
_NOT_TOKENS = _COUNTED | word_set(
    "public pub publishable idempotency page continuation cancellation eos bos pad unk stop mask "
    "sep cls design"
)
_NOT_KEYS = _NOT_TOKENS | word_set(
    "cache sort primary foreign partition row object routing mon hot host site recv"
)
_HARMLESS_OWNERS = {
    "pass": _NOT_PASSWORDS,
    "token": _NOT_TOKENS,
    "tokens": _NOT_TOKENS,
    "key": _NOT_KEYS,
    "keys": _NOT_KEYS,
}
# After the secret's word, these say which secret it is, or how it is written.
_VARIANTS = word_set(
    "base value val string str text plain raw hex b bytes data prod production dev development "
    "staging stg test local live old new current default primary secondary confirm confirmation "
    "again v code phrase"
)
# These say that the value is something about the secret.
_ATTRIBUTES = word_set(
    "file path dir url uri endpoint name names id ids arn ref type kind length len size count "
    "limit field label prompt header param env var regex pattern policy format algorithm alg "
    "method mode version expiry expires ttl timeout at error message hint prefix suffix index "
    "fingerprint digest sha checksum provider source class command cmd stdin sock socket"
)


def words_of(name: str) -> list[str]:
    return [word.lower() for word in compiled(_WORD).findall(name)]


@lru_cache(maxsize=512)
def promise_of(name: str) -> Promise:
    if not name.isascii():
        name = unicodedata.normalize("NFKC", name)
        name = compiled(_TRANSLATED).sub(lambda found: f"_{_ENGLISH[found[0]]}_", name)
        name = re.sub(r"[^ -~]+", "_other_", name)
    if name in {"TOKEN", "masterauth"}:  # the second is Redis's
        return Promise.KEY
    words = [part for word in words_of(name) for part in _parts(word)]
    places = [place for place, word in enumerate(words) if word in SECRET_WORDS]
    if not places:
        return Promise.NONE
    place = places[-1]
    owner, after = words[place - 1] if place else "", words[place + 1 :]
    if owner in _HARMLESS_OWNERS.get(words[place], _NEVER) or not _ATTRIBUTES.isdisjoint(after):
        return Promise.NONE
    promise = _promise(words[place], owner, in_capitals=name.isupper())
    if _VARIANTS.issuperset(after):
        return promise
    return {Promise.VAGUE: Promise.FAINT, Promise.FAINT: Promise.NONE}.get(
        promise, min(promise, Promise.VAGUE)
    )


def _parts(word: str) -> tuple[str, ...]:
    found = None if word in SECRET_WORDS else compiled(_COMPOUND).fullmatch(word)
    return found.groups() if found else (word,)


def _promise(word: str, owner: str, *, in_capitals: bool) -> Promise:
    """A name in capitals is a setting's, and less often a variable of a parser or a loop."""
    if word in _SHORT_PASSWORDS:
        is_sure = owner in _PASSWORD_OWNERS or word != "pass" or (in_capitals and bool(owner))
        return Promise.PASSWORD if is_sure else Promise.VAGUE
    if word == "pin":
        is_sure = owner in _PIN_OWNERS or not owner
        return Promise.PASSWORD if is_sure else Promise.NONE
    if word == "secret" or (word in {"key", "token"} and owner in _KEY_OWNERS):
        return Promise.KEY
    if word == "token" and in_capitals and owner:
        return Promise.KEY
    if (
        word == "token"
        or word in _VAGUE
        or (in_capitals and owner and word in {"key", "salt", "auth"})
    ):
        return Promise.VAGUE
    return Promise.PASSWORD if word in _PASSWORDS else Promise.FAINT
