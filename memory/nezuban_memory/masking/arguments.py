"""Find secrets that are known by their place: in a URL, a header, a command or a call."""

import re
from collections.abc import Iterator

from nezuban_memory.masking.literals import read_literal
from nezuban_memory.masking.names import Promise
from nezuban_memory.masking.patterns import compiled
from nezuban_memory.masking.randomness import is_mixed
from nezuban_memory.masking.values import is_secret

_STRING = r"""\\?["'](?P<secret>[^"'\n\\]{1,200})\\?["']"""
_ARGUMENT = r"""(?:\\?["'][^"'\n]{0,100}["']|[\w.$]{1,40}), ?"""
_USER = r"""(?:\\?["'][^"'\n]{0,100}["']|[\w.$]{0,20}(?:user|name|login|email)), ?"""
_USER_AND_PASSWORD = rf"(?: ?[=:] ?)?[(\[]{_USER}(?:some\()?{_STRING}"
_SLASHED_LOGIN = r"(?:[:：]| are| is|は)[ 　]?[\w@.-]{2,40} ?/ ?(?P<secret>[\w!#-&*+@^-]{6,64})"
_PIPED_TO = r"(?:sudo )?chpasswd|sudo -s|[^\n|]{0,100}(?:password-stdin|--with-token|--stdin)"
_WORD = r"""["']?(?P<secret>[^\s"'|>]{1,200})(?![^\s"'|>])["']?"""
# Under words that a text must hold: patterns for it in lower case, and what each place promises.
_PLACES = {
    "://": (
        (r"""://[^\s/:@]{0,200}:(?P<secret>[^\s/"']{1,200})@""", Promise.PASSWORD),
        (r"://(?P<secret>[\w-]{20,200})@", Promise.FAINT),
        (r"/bot\d{5,15}:(?P<secret>[\w-]{30,})", Promise.KEY),  # Telegram
        (r"sig(?<=[?&-]sig)(?:nature)?=(?P<secret>[\w%+/=-]{20,})", Promise.FAINT),
    ),
    "hooks.slack.com/": ((r"hooks\.slack\.com/services/(?P<secret>[\w/]{20,})", Promise.KEY),),
    "/api/webhooks/": ((r"/api/webhooks/\d{5,30}/(?P<secret>[\w-]{20,})", Promise.KEY),),
    "bearer ": ((r"bearer (?P<secret>[\w.~+/=-]{8,})", Promise.VAGUE),),
    "auth": (
        (
            r"""authorization[\\"'\]]{0,3} ?(?:[:=,]|=>) {0,2}[\\"']{0,2}"""
            r"(?:basic|token|bearer|bot|api-?key) (?P<secret>[\w.~+/=-]{8,})",
            Promise.KEY,
        ),
        (rf"auth(?:enticate|entication)?{_USER_AND_PASSWORD}", Promise.PASSWORD),
    ),
    "cookie: ": (
        (
            r"cookie: [^\n]{0,300}?(?:sess|sid)[\w.-]{0,20}=(?P<secret>[\w%+/=.-]{16,})",
            Promise.FAINT,
        ),
    ),
    "identified ": (
        (
            rf"identified (?:with \w{{1,40}} )?by (?:password )?{_STRING}(?! [a-z]+\.)",
            Promise.PASSWORD,
        ),
        (r"identified by (?P<secret>[\w#$]{1,60});", Promise.VAGUE),
    ),
    "credential": ((rf"credentials?{_USER_AND_PASSWORD}", Promise.PASSWORD),),
    "login(": ((rf"login\({_ARGUMENT}{_STRING}", Promise.PASSWORD),),
    "connect": ((rf"connect(?:ion)?\({_ARGUMENT}{_USER}{_STRING}", Promise.VAGUE),),
    "wifi.begin(": ((rf"wifi\.begin\({_ARGUMENT}{_STRING}", Promise.PASSWORD),),
    "new pdo(": ((rf"pdo\({_ARGUMENT}{_USER}{_STRING}", Promise.PASSWORD),),
    "jwt.": (
        (rf"jwt\.\w{{4,6}}\((?:\{{[^\n}}]{{0,100}}\}}, ?|{_ARGUMENT}){_STRING}", Promise.KEY),
    ),
    "password": (
        (rf"""password["'\]]{{0,3}}\)\.(?:type|fill|send_?keys)\({_STRING}""", Promise.PASSWORD),
    ),
    "the password": ((r"use (?P<secret>[!-~]{6,64}) (?:as|for) the password", Promise.VAGUE),),
    " / ": ((rf"(?:login|creds|credentials){_SLASHED_LOGIN}", Promise.VAGUE),),
    "/p": ((rf"(?:id|user|username)/p(?:w|ass|assword){_SLASHED_LOGIN}", Promise.VAGUE),),
    "/パス": ((rf"/パス(?:ワード)?{_SLASHED_LOGIN}", Promise.VAGUE),),
    "echo ": (
        (rf"""echo (?:-n )?(?:["']?\w{{1,32}}:)?{_WORD} ?\| ?(?:{_PIPED_TO})""", Promise.PASSWORD),
    ),
    "htpasswd -": (
        (
            rf"htpasswd -(?=[a-z]{{0,3}}b)(?:\S{{1,100}} ){{2,3}}{_WORD}(?= ?[|>\n]|$)",
            Promise.PASSWORD,
        ),
    ),
}
_TELEGRAM = r":AA(?<=\d{8}:AA)[\w-]{33}(?![\w-])"
_GO_DSN = r"\w:([^\s:\"']{1,200})$"

# A short flag means a password only to some programs: `-p` is also a port, and `-u` a user id.
_FLAG = r" (-[fisSkLv]{0,4}u|-[pPawUk]|--(?:proxy-)?user(?![\w-])|--auth(?![\w-]))(?=([ =]?))"
_LOGIN = r"curl|wget|https?|xh"  # for -u, --user and --auth
_PROGRAMS = {
    "-U": r"curl|smbclient",
    "-a": r"redis-cli|valkey-cli|https?|xh",
    "-p": r"sshpass|login|mongo\w*|mysql\w*|mariadb[\w-]*|7za?|(?:un)?rar|cqlsh",
    "-P": r"sqlcmd|bcp|(?:un)?zip|mosquitto_[ps]ub|ipmitool",
    "-w": r"ldap\w+|add-generic-password",
    "-k": r"openssl",
}
_JOINED_ONLY = ("mysql", "mariadb", "7z", "rar", "unrar")  # `mysql -p shop` opens a database
_TAKES_USER = ("curl", "wget", "http", "xh", "smbclient")
_COMMAND_END = r"(?<!\\)\n|[;|] |&&| ssh | scp "


def find_arguments(text: str, lower: str) -> Iterator[tuple[int, int]]:
    yield from _in_places(text, lower)
    if ":AA" in text:
        yield from ((at.start() + 1, at.end()) for at in compiled(_TELEGRAM).finditer(text))
    if "@tcp(" in text:  # Go's MySQL driver: user:password@tcp(host)
        for found in re.finditer(r"@tcp\(", text):
            login = compiled(_GO_DSN).search(text, max(0, found.start() - 100), found.start())
            if login and is_secret(login[1], Promise.PASSWORD):
                yield login.span(1)
    if " -" in text:
        yield from filter(
            None, (_after_flag(text, flag) for flag in compiled(_FLAG).finditer(text))
        )


def _in_places(text: str, lower: str) -> Iterator[tuple[int, int]]:
    for words, places in _PLACES.items():
        if words in lower:
            for pattern, promise in places:
                for found in compiled(pattern).finditer(lower):
                    start, end = found.span("secret")
                    if is_secret(text[start : min(end, start + 200)], promise):
                        yield start, end


def _after_flag(text: str, flag: re.Match[str]) -> tuple[int, int] | None:
    command = compiled(_COMMAND_END).split(text[max(0, flag.start() - 300) : flag.start() + 1])[-1]
    program = compiled(rf"(?<![\w.-])(?:{_PROGRAMS.get(flag[1], _LOGIN)})(?= )").search(command)
    if not program or (program[0].startswith(_JOINED_ONLY) and flag[2]):
        return None
    if flag[1] in {"-k", "-a", "-w"} and not flag[2]:
        return None  # the start of a longer flag, such as -keyout
    if flag.groups() == ("-p", " ") and re.search(r"\b(?:docker|podman) run\b", command):
        return None  # a port, though the container may be named for its program
    return _value(text, flag.end(2), program[0])


def _value(text: str, place: int, program: str) -> tuple[int, int] | None:
    value = read_literal(text, place, in_shell=True)
    if not value or value.text.startswith("-"):
        return None
    secret, (start, end) = value.text, (value.start, value.end)
    if program.startswith(_TAKES_USER):
        user, _, secret = secret.partition("%" if program == "smbclient" else ":")
        if not secret:  # a key that is sent as the user's name
            is_key = is_mixed(user) and is_secret(user, Promise.FAINT)
            return (start, start + len(user)) if is_key else None
        start += len(user) + 1
    return (start, end) if is_secret(secret, Promise.PASSWORD) else None
