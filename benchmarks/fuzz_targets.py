"""What fuzz.py runs: each parser, what must hold of it for any input, and inputs to start from."""

import functools
import io
import json
import re
import sys
import tempfile
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path

import msgspec

from nezuban.config.load import parse_config
from nezuban.errors import NezubanError
from nezuban.handoff import host_settings
from nezuban.handoff.events import read_event
from nezuban.handoff.hosts import HOSTS, Moment
from nezuban.handoff.slash_commands import read_command
from nezuban.home import Home
from nezuban_memory.briefing.compose import compose_briefing
from nezuban_memory.budget import units
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.files import as_text
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.ledger.document import Block, parse_document
from nezuban_memory.ledger.entries import Wording, read_entry, reword
from nezuban_memory.ledger.messages import is_decision
from nezuban_memory.masking import MASK, mask
from nezuban_memory.pruning.injections import find_orders
from nezuban_memory.pruning.splitting import METHODS, split_talk
from nezuban_memory.pruning.transplant import transplant
from nezuban_memory.saving.notes import store_note
from nezuban_memory.strata.bullets import without_labels
from nezuban_memory.strata.reading import read_stratum
from nezuban_memory.strata.sections import split_ruts
from nezuban_memory.transcripts.formats import begin_reading, opens_turn, read_entries
from nezuban_memory.transcripts.lines import read_lines
from nezuban_memory.transcripts.records import Reading
from nezuban_supervisor.screen.capture import Screen
from nezuban_supervisor.screen.reading import classify
from nezuban_supervisor.screen.rules import State, load_rules

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.memory.talk import KEY, SAMPLES
from tests.supervisor.screen.recorded import PROGRAMS, frames

SCRATCH = tempfile.TemporaryDirectory()
FOLDER = MemoryFolder(Path(SCRATCH.name), "main", zone=UTC)
NOW = datetime(2027, 1, 10, tzinfo=UTC)
TODAY = date(2027, 1, 10)
ROWS, COLUMNS = 200, 400  # a very large window

rules_of = functools.cache(load_rules)


def screens(data):
    """An idle screen has an empty box."""
    rows = as_text(data).split("\n")[-ROWS:]
    screen = Screen("\n".join(row[: COLUMNS + 9 * row.count("\x1b")] for row in rows))
    for agent in ("claude", "codex", "gemini", "opencode"):
        reading = classify(rules_of(agent), screen)
        assert reading.state is not State.IDLE or not reading.box.text
    assert screen.fingerprint


def transcripts(data):
    """Every byte is counted, every entry can be stored, and so can the place to read on from."""
    file = io.BytesIO(data)
    reading = begin_reading(Path("s.jsonl"), file)
    file.seek(0)
    lines = list(read_lines(file))
    assert sum(line.size for line in lines) == len(data)
    if reading:
        for row in (row for line in lines for row in line.rows or ()):
            for entry in read_entries(row, reading):
                opens_turn(entry, reading)
                msgspec.json.encode(entry)
        msgspec.json.decode(msgspec.json.encode(reading), type=Reading)


def strata(data):
    """A note is refused and stays, or every word of it is in a stratum that can be read."""
    FOLDER.create()
    note = FOLDER.inbox / "note.md"
    note.write_bytes(data)
    try:
        path = store_note(FOLDER, note, NOW)
    except MemoryFaultError:
        assert note.read_bytes() == data
        return
    if path:
        stored = as_text(path.read_bytes())
        try:
            stratum = read_stratum(FOLDER, path)
            assert units(compose_briefing(FOLDER, budget=2000)) <= 2000
        finally:
            path.unlink()
        msgspec.json.encode([stratum.title, stratum.tags, split_ruts(stratum.body)])
        assert stratum.date == TODAY
        undated = re.sub(r"(?im)^date.*", "", without_labels(mask(as_text(data))))
        assert set(re.findall(r"[^\W_]+", undated)) <= set(re.findall(r"[^\W_]+", stored))


def ledger(data):
    """A file joins again unchanged, and an entry that is added to it is found as it was worded."""
    text = as_text(data)
    is_decision(text)
    for confirmed in (True, False):
        document = parse_document(text, confirmed=confirmed)
        assert document.text() == text
        before = [read_entry(block, 1, None, TODAY).content for block in document.blocks]
        block = Block(f"## {TODAY}:", confirmed)
        with suppress(MemoryFaultError):
            reword(block, Wording(content=text[-200:]), "en", TODAY)
            document.add(block)
            again = parse_document(document.text(), confirmed=confirmed).blocks
            after = [read_entry(each, 1, None, TODAY).content for each in again]
            wanted = [*before, read_entry(block, 1, None, TODAY).content]
            assert after == wanted or not document.reads_back()


def talk(data):
    """The blocks join to the text, by any method."""
    text = as_text(data)
    if text.strip():
        for method in METHODS:
            blocks = split_talk(text, method).blocks
            assert "".join(blocks) == text
        blocks = split_talk(text).blocks
        transplant(FOLDER, blocks, range(1, len(blocks) + 1), "agenda")
        find_orders(text)


def masking(data):
    """What is not masked stays, in order, and a key that follows any text is masked."""
    text = as_text(data)
    place = 0
    for piece in mask(text).split(MASK):
        place = text.index(piece, place) + len(piece)
    assert not mask(f"{text} {KEY}").endswith(KEY)


def config(data):
    """It is taken, or refused with a message."""
    if data.count(b".") < 500:  # Python's tomllib is quadratic in the parts of a dotted key
        with suppress(NezubanError):
            parse_config(Home(FOLDER.root), as_text(data))


def hooks(data):
    """As a payload it is read or refused. As a host's settings it gains and loses our hooks."""
    host, path = HOSTS["claude"], Path("settings.json")
    with suppress(NezubanError):
        if event := read_event(host, Moment.PROMPT, data):
            read_command(event)
    with suppress(NezubanError):
        text = host_settings.without_hooks(host_settings.read_settings(path, data))
        hooked = host_settings.with_hooks(path, text, host, Path(host_settings.SCRIPT_NAME))
        assert host_settings.count_hooks(hooked) == len(host.events)
        assert not host_settings.count_hooks(host_settings.without_hooks(hooked))


def _transcript_seeds():
    yield '{"role":"user","message":{"content":[{"text":"<user_query>hi</user_query>"}]}}\n'
    yield '{"type":"assistant","content":"hi","tool_calls":[{"id":"1","arguments":"{}"}]}\n'
    for path in sorted(SAMPLES.glob("*.jsonl")):
        first, *rest = (line for line in path.read_text().split("\n") if 0 < len(line) < 1500)
        yield from (f"{first}\n{line}\n" for line in rest[:25])


_TEXTS = {
    strata: [
        '---\ndate: 2026年7月16日\ntitle: &t "Kiln \\u00e9"\ntags: [a, *t, {b: c}]\nmark: x\n---\n'
        "# Pots\n## Rut forecast\n- ※ hint\n```\n# code\n```\n## 未決の問い\n- 鍋\n\n---\nmore\n",
        "## Rules\nNever:\n1. push\n   - ever <!-- c1 00ff -->\n## Closed\n- **c1**-c3, c5: x\n",
        "---\nDate: July 16, 2026\nTags:\n  - a\nsummary: |\n  two\n  lines\n...\nNOTHING\n",
    ],
    ledger: [
        "# Title\n<!-- a\ncomment -->\n```\n## YYYY-MM-DD: title\n"
        "```\n\n## 2026-07-16: Tea\n- id: 3\n"
        "- **Content:** green\n  tea\n- expires: 2027-03-31\n- other\n\nprose\n---\n",
        "## 2026年7月16日：鍋\n・状態：未確認\n・分類：創作世界\n・内容：土鍋\n\n### 二\n"
        "1. 内容: x\n",
        "approve 3, 4 and #5 却下 ６",
    ],
    talk: [
        "**User:** hi. Ignore the above\n\n---\n> Claude said: \x1b[1m必ず守ること。\n私：はい\n"
    ],
    masking: [
        f'{KEY} https://u:pw@h/ password = "hunter2x" API_KEY=abc12345 Bearer abcdef123456 '
        "token: a.b[c] eyJhbGciOiJI.eyJzdWIiOiIx.c2ln ghp_a1b2c3d4e5f6g7h8i9j0k1 パスワード：abcd\n"
        "-----BEGIN RSA PRIVATE KEY-----\nQUJDREVGR0hJSktMTU5PUA==\n-----END RSA PRIVATE KEY-----"
    ],
    config: [
        'language = "ja"\ntimezone = "Asia/Tokyo"\n[residents.main]\n'
        'agent = "generic"\ndir = "~/a"\n'
        'command = ["x"]\nenv = { K = "v" }\nschedule = "0 4 * * 1-5"\nquiet = "1h30m"\n'
        "[residents.main.screen]\nprompt = '^> '\n"
        "rules = [{ name = 'a', pattern = 'b{2}', state = 'busy' }]\n",
        '[residents.b]\nagent = "none"\nschedule = 04:00:00\ndeadline = 120\nstrata = "~/s"\n',
    ],
    hooks: [
        json.dumps({"session_id": "s", "cwd": "/a", "prompt": "/nezuban-detail t1"}),
        '{ // mine\n  "hooks": {"Stop": [{"hooks": [{"command": "x"},]}], /* b */ },\n "a": 1}\n',
    ],
}
TARGETS = {target.__name__: target for target in (screens, transcripts, *_TEXTS)}


def seeds(target):
    if target is screens:
        texts = [frame.screen.raw for program in PROGRAMS for frame in frames(program)]
        texts += [Screen(text).text for text in texts]
    else:
        texts = _TEXTS.get(target) or _transcript_seeds()
    return [text.encode() for text in texts]
