import random
import re

import pytest

from benchmarks.masking import (
    ALPHABETS,
    generated_missed,
    lines_of,
    missed,
    overshot,
    spoiled,
    unmarked,
)
from nezuban_memory.errors import LedgerRefusedError
from nezuban_memory.ledger.candidates import propose
from nezuban_memory.ledger.entries import Wording
from nezuban_memory.masking import MASK, mask
from tests.memory.talk import KEY, NOW

BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC"
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("use {} here", KEY),
        ("キーは{}です", KEY),
        (r"one\n{}", KEY),
        ("{}", "ghp_" + "a1" * 18),
        ("{}", "github_pat_" + "a1_" * 10),
        ("id {}.", "AKIA" + "A1" * 8),
        ("{}", "xoxb-" + "12-" * 8),
        ("?k={}&x", "AIza" + "b2" * 18),
        ("{}", "eyJ" + ".".join(["aB3" * 6] * 3)),
        ("a\n{}\nb", f"{BEGIN}\n{BODY}\nab==\n{END}"),
        ("cut: {}", f"{BEGIN}\n{BODY}\n{BODY}"),
        ("postgres://me:{}@db/x", "p@ss!w"),
        ("Authorization: Bearer {}", "abc.DEF.ghi"),
        ("DB_PASSWORD={} make", "swordfish"),
        ("password: {}", "swordfish"),
        ("password = {}", "hunter2"),
        ("**Password:** {}", "hunter2"),
        ('password = "{}"', "two words"),
        (r"{{\"api_key\": \"{}\"}}", "abcdefgh"),
        ("AWS_SECRET_ACCESS_KEY={}", "wJalr/K7MDENG+bPx"),
        ("İ export TOKEN='{}'", "abc123xyz"),
        ("パスワード：{}です", "hunter2"),
        ("パスワード：　{}", "hunter2"),
        ('os.environ["API_KEY"] = "{}"', "q8Zr2LmX0v"),
        ('api_key: str = "{}"', "q8Zr2LmX0v"),
        ("SECRET_KEY_BASE={}", "9b1f6c0e"),
        ("curl -u admin:{} https://example.com", "swordfish"),
        pytest.param("API_KEY={} make", "aB3" * 2000, id="long bare value"),
        pytest.param('{{"api_key": "{}"}}', "aB3" * 1000, id="long quoted value"),
        ('password = "{}"', r"say\"when1"),
        ("password: {}", "KcJtDPRsprFx"),
        ("DB_PASSWORD={} make", "K=tZ-B[gN/qF8;Cb"),
        ("{}", f"{BEGIN} Proc-Type: 4,ENCRYPTED {BODY} {END}"),
        ("{}", ("shpat_" + "a1" * 16) * 12),
        ("curl -k -u ann:{} https://example.com", "swordfish"),
        ("tool --password {} shop", "swordfish"),
        ("EMAIL_HOST_PASSWORD={}", "swordfish"),
        ('cut off: password = "{}', "hunter2"),
    ],
)
def test_a_secret_goes_and_the_words_around_it_stay(text, secret):
    assert mask(text.format(secret)) == text.format(MASK)
    assert mask(text.format(MASK)) == text.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "max_tokens: 128000",
        "token = read_token()",
        "token = self.token",
        "password: str",
        "password=$PASSWORD",
        "def login(user='', passwd='', acct=''):",
        "sort_key=created_at",
        "session_id: 0c5d1e7a-3b2f-4a91-8c6d-5e4f3a2b1c0d",
        "The secret: patience.",
        "You can set password rules here.",
        "openssl req -keyout server.pem",
        f"It starts with {BEGIN} and ends with {END}.",
        "a task-runner-with-a-very-long-name-2",
        "https://example.com:8080/a@b",
        "the bearer responsibilities",
        "commit 0123456789abcdef0123456789abcdef01234567",
    ],
)
def test_code_and_prose_are_left_alone(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "max_token=4096",
        "test_login_pass: FAILED",
        "password: Option<String>",
        "Password: must be 12 characters",
    ],
)
def test_the_ledger_takes_ordinary_text_under_a_name_like_a_secrets(folder, text):
    assert propose(folder, Wording(content=text), NOW).content == text


def test_the_ledger_refuses_a_secret(folder):
    with pytest.raises(LedgerRefusedError, match="key or password"):
        propose(folder, Wording(content='os.environ["API_KEY"] = "q8Zr2LmX0v"'), NOW)


@pytest.mark.parametrize("name", ["tuning", "held-out"])
def test_at_most_3_percent_of_secrets_are_missed_and_1_percent_of_lines_spoiled(name):
    secret, ordinary = lines_of(name, "secret"), lines_of(name, "ordinary")
    assert min(len(secret), len(ordinary)) >= 150
    assert len(missed(secret)) <= 0.03 * len(secret), missed(secret)
    assert len(overshot(secret)) <= 0.02 * len(secret), overshot(secret)
    assert len(spoiled(ordinary)) <= 0.01 * len(ordinary), spoiled(ordinary)


@pytest.mark.parametrize("name", ["letters and digits", "with !@#$%^&*"])
def test_at_most_3_percent_of_generated_passwords_are_missed(name):
    assert generated_missed(ALPHABETS[name]) <= 0.03


@pytest.mark.parametrize("opening", ["$", "@", "x", "A", "/", "a.", "{"])
@pytest.mark.parametrize("piece", ["a_", "_", "x-", "A_", "a/", "::a", "1A"])
def test_a_value_that_nearly_matches_in_many_ways_is_judged(opening, piece):
    """A pattern whose repeats overlap would never return."""
    assert mask(f"password={opening}{piece * 60}%\n{KEY}").endswith(f"\n{MASK}")


def test_masking_jumbled_lines_twice_changes_nothing_more():
    lines = [*map(unmarked, lines_of("tuning", "secret")), *lines_of("tuning", "ordinary")]
    pieces = [re.findall(r"\w+|\W", line) for line in lines]
    chance = random.Random(0)
    changed = 0
    for _ in range(5000):
        parts = (
            line[chance.randrange(2) : chance.randint(1, 12)] for line in chance.sample(pieces, 4)
        )
        text = chance.choice(["", " ", "\n"]).join(map("".join, parts))
        once = mask(text)
        assert mask(once) == once, text
        changed += once != text
    assert changed > 1000


@pytest.mark.parametrize("piece", ["sk-", "-eyJ", "://a:", "token ", BEGIN, "password='", "パス"])
def test_a_long_run_of_near_misses_is_read_to_its_end(piece):
    assert mask(f"{piece * (200_000 // len(piece))}\n. {KEY}").endswith(f". {MASK}")
