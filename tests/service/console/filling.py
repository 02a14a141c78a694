"""Invented days of a resident, written through the real libraries."""

import random
from contextlib import closing
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from nezuban.state.context import ContextLog, Sample
from nezuban.state.journal import Journal
from nezuban.state.routines import Progress, Routine, RoutineBook, RoutineRun
from nezuban.state.store import Store
from nezuban.timing import parse_timing
from nezuban_memory.archive.importing import import_transcripts
from nezuban_memory.ledger.candidates import approve, propose
from nezuban_memory.ledger.entries import Wording
from nezuban_memory.prompts.fence import fence
from nezuban_memory.prompts.marks import BACKGROUND_PREFIX
from nezuban_memory.saving.notes import store_note
from nezuban_supervisor.rollover.events import Failure
from nezuban_supervisor.rollover.state import (
    Outcome,
    Phase,
    Policy,
    Reason,
    Rollover,
    Step,
    Trigger,
)
from tests.memory.talk import Talk, stratum

ENGLISH = {
    "titles": ["The lighthouse chapter", "Ferry timetable", "Who keeps the log", "A second ending"],
    "note": "## Where things stand\n- The lighthouse stays dark until chapter {n}.\n"
    "- The keeper writes the log in the second person.\n\n## Open questions\n"
    "- Does the ferry ever arrive?\n\n## Rut forecast\n- Every scene drifts into the weather.\n",
    "talk": [
        ("Could the keeper be writing the log to someone?", "Yes, and it would explain the *you*."),
        (
            "Where did we leave the ferry?",
            "Still **open**: we never settled whether it arrives.\n\n"
            "- Chapter 3 has it on the timetable\n- `notes/ferry.md` has it cancelled",
        ),
    ],
    "facts": ["The novel is told through the keeper's log.", "The keeper's log is never dated."],
    "lines": [
        ("Rules", "Chapter {n} is never told in the first person"),
        ("To do", "Check the tide table for chapter {n}"),
        ("Open questions", "Who reads the log in chapter {n}?"),
        ("Decisions", "The lighthouse stays dark until chapter {n}, when the relief boat is late"),
        ("Decisions", "The ferry's timetable is printed on page {n}"),
        ("Decisions", "Storm {n} has no name"),
    ],
    "why": "checked against the almanac",
    "routines": [
        "Sum up the night's CI failures.",
        "Reread the last chapter, and list loose ends.",
    ],
}
JAPANESE = {
    "titles": ["灯台の章", "連絡船の時刻表", "日誌を書くのは誰か", "もう一つの結末"],
    "note": "## 地層（この日の置き所）\n- 灯台は第{n}章まで点かない。\n- 日誌は二人称で書く。\n\n"
    "## 未決の問い\n- 連絡船は本当に来るのか。\n\n## 轍の予報\n- どの場面も天気の話に流れる。\n",
    "talk": [
        ("灯台守は誰かに宛てて日誌を書いている？", "そう考えると、二人称の説明がつきます。"),
        ("連絡船の件はどこまで決めた？", "まだ**未決**です。\n\n- 第3章では運航\n- メモでは欠航"),
    ],
    "facts": ["小説は灯台守の日誌として語られる。", "灯台守の日誌には日付を書かない。"],
    "lines": [
        ("守ること", "第{n}章は一人称で書かない"),
        ("やること", "第{n}章の潮汐表を確かめる"),
        ("未決の問い", "第{n}章で日誌を読むのは誰か"),
        ("決めたこと", "灯台は、交代の船が遅れる第{n}章まで点かない"),
        ("決めたこと", "連絡船の時刻表は{n}ページに載せる"),
        ("決めたこと", "{n}番目の嵐には名前を付けない"),
    ],
    "why": "暦と照合した",
    "routines": [
        "夜間の CI の失敗をまとめて。",
        "直前の章を読み返して、回収していない伏線を挙げて。",
    ],
}
_STEPS = ("waiting", "sending", "flushing", "storing", "stopping", "starting", "briefing", "done")


def fill(site, name="main", *, days=14, turns=2, words=ENGLISH, recalling=False):
    """With `recalling`, each night adds six carried lines and closes one, and turns get hints."""
    folder, now, dice = site.folder(name), datetime.now(UTC), random.Random(1)
    transcripts = site.root / f"transcripts-{name}"
    transcripts.mkdir()
    with closing(Store(site.home.state)) as store:
        store.execute("PRAGMA synchronous = OFF")
        for back in range(days, 0, -1):
            morning = (now - timedelta(back)).replace(hour=9, minute=0)
            talk = Talk(transcripts, f"{name}-{back}", morning)
            for number in range(turns):
                output = "notes/ferry.md: cancelled in fog" if number % 2 else None
                talk.turn(*words["talk"][number % 2], command="grep -r ferry notes", output=output)
                if recalling and number % 2:
                    _hint(talk, morning, words)
            samples, peak = max(turns, 10), dice.uniform(50_000, 135_000)
            for number in range(samples):
                at = morning.timestamp() + 43_200 * number / samples
                ContextLog(store, name).add(Sample(at, int(peak * (number + 1) / samples), 200_000))
            night = morning + timedelta(hours=19)
            ContextLog(store, name).add(Sample(night.timestamp(), 0, 200_000))
            lines = _lines(days - back, words) if recalling else ""
            Journal(store, name).write(_night(folder, night, back, words, lines))
    import_transcripts(folder, [transcripts], now)
    confirmed, waiting = (Wording(content=fact, category="fiction") for fact in words["facts"])
    approve(folder, propose(folder, confirmed, now).id, now)
    propose(folder, waiting, now)


def fill_routines(site, name="main", *, count=5, runs=200, words=ENGLISH):
    """Before the daemon starts. None is due for an hour."""
    now, timings = (
        datetime.now(UTC).timestamp(),
        ("0 7 * * 1-5", "2h", "30 18 * * 2,5", "0 9 1 * *", "04:30"),
    )
    outcomes = (Progress.DONE, Progress.DONE, Progress.NOT_SENT)
    with closing(Store(site.home.state)) as store:
        store.execute("PRAGMA synchronous = OFF")
        book = RoutineBook(store, name)
        for number in range(count):
            at, text = timings[number % 5], words["routines"][number % 2]
            due = parse_timing(at, UTC, now).first_after(now + 3600)
            paused, outcome = number % 5 == 1, outcomes[number % 3]
            book.put(Routine(at=at, text=text, zone="UTC", next_at=due, last_at=now, paused=paused))
            failure = Failure.REJECTED if outcome is Progress.NOT_SENT else None
            run = RoutineRun(routine=number + 1, slot=0, progress=outcome, failure=failure)
            book.put(*(replace(run, slot=now - 86400 * back) for back in range(runs, 0, -1)))


def _hint(talk, morning, words):
    (prompt, reply), day = words["talk"][0], (morning - timedelta(1)).date()
    excerpts = f"c1 {day} {words['lines'][0][1].format(n=1)}\nt1 {day} {prompt} {reply}"
    text = f"{BACKGROUND_PREFIX}Older memory.\n{fence(excerpts)}"
    talk.row("attachment", attachment={"type": "hook_additional_context", "content": [text]})


def _lines(day, words):
    added = (f"## {heading}\n- {text.format(n=day + 1)}\n" for heading, text in words["lines"])
    return "".join(added) + (f"## Closed\n- c{6 * day - 4}: {words['why']}\n" if day else "")


def _night(folder, time, back, words, lines):
    identifier, failed = f"{time:%Y%m%d-%H%M%S}-{folder.name}", back % 9 == 5
    fields = {"date": time.date(), "title": words["titles"][back % 4]}
    body = words["note"].format(n=2 + back % 5)
    if lines:
        (written := folder.inbox / f"{identifier}.md").write_text(
            f"# {fields['title']}\n{lines}", encoding="utf-8"
        )
        note = store_note(folder, written, time)
    else:
        note = stratum(folder, identifier, body, **fields, **({"mark": "rescue"} if failed else {}))
    briefing = folder.restarts / f"{identifier}-given.md"
    briefing.write_text(body, encoding="utf-8")
    return Rollover(
        id=identifier,
        trigger=Trigger.SCHEDULE,
        policy=Policy(deadline=7200, flush_timeout=600),
        phase=Phase.DONE,
        steps=tuple(Step(Phase(s), time.timestamp() + 4 * n) for n, s in enumerate(_STEPS)),
        verdict=Outcome.UNCONFIRMED if failed else Outcome.SAVED,
        reason=Reason.API_ERROR if failed else None,
        rescued=failed,
        restarted=True,
        briefed=True,
        briefing=str(briefing),
        strata=(str(note),),
    )
