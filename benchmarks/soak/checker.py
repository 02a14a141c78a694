"""Counts broken promises in a soak's evidence. It uses none of nezuban's code.

Each check yields one line per fault that it finds.
"""

import re
from collections import Counter
from itertools import pairwise
from pathlib import PurePath
from statistics import median

from benchmarks.delivery.sameness import differences

MOST_GROWTH = 2 << 20  # bytes of the last daemon's memory
MOST_NEW_FILES = 2
SETTLED_AFTER = 100  # nights; until then, a daemon's threads and caches are still filling
WHOLE_PROMPT = re.compile(
    r"nezuban \((flush|briefing|carry on|routine \d+, due [^()]+)\): "
    r"(?!.*(nezuban \(|draft\w{10}))",
    re.DOTALL,
)
DAILY = re.compile(r"nezuban \(routine \d+, due (\d\d-\d\d \d\d:\d\d)[^()]*\): Sweep the floor\.")
AT_START = re.compile(r"nezuban \(routine [^()]+\): Open the shop\.")
CARRY_ON = re.compile(r"nezuban \(carry on\): .*")


def events(lives, kind):
    return [event for life in lives for event in life if event["event"] == kind]


def notes_asked(lives):
    texts = (event["text"] for event in events(lives, "submitted"))
    found = (re.search(r"/([\w-]+)\.md", text) for text in texts if not CARRY_ON.match(text))
    return [match[1] for match in found if match]


def rollover_of(note):
    return note.rpartition("-")[0]


def was_terminated(life):
    return life[-1].get("how") == "terminated"


def lost_ideas(evidence):
    for name, lives in evidence.lives.items():
        kept = set(re.findall(r"idea\w{10}", "\n".join(evidence.strata[name].values())))
        yield from (f"{name}: {e['word']}" for e in events(lives, "idea") if e["word"] not in kept)


def lost_drafts(evidence):
    """A draft dies with an agent that is killed from outside, unless it was seen before."""
    for name, lives in evidence.lives.items():
        kept = evidence.drafts[name] + "".join(e["text"] for e in events(lives, "box_taken"))
        typed = events(filter(was_terminated, lives), "draft")
        yield from (f"{name}: {e['word']}" for e in typed if e["word"] not in kept)


def false_saved(evidence):
    for name, lives in evidence.lives.items():
        written = {}
        for event in events(lives, "wrote"):
            written.setdefault(rollover_of(event["note"]), []).append(event["words"])
        for record in evidence.records[name]:
            notes = written.get(record["id"], [])
            texts = [evidence.strata[name].get(PurePath(p).name, "") for p in record["strata"]]
            whole = any(
                words and all(w in text for w in words) for words in notes for text in texts
            )
            claim = record["verdict"] if record["phase"] == "done" else None
            unused = record["trigger"] == "stop" and not events(lives[-1:], "idea")
            empty = [] in notes or unused
            if (claim == "saved" and not whole) or (claim == "nothing" and not empty):
                yield f"{name}: {record['id']} is {claim}"


def hollow_saved(evidence):
    for name, lives in evidence.lives.items():
        notes = (e for life in lives for e in life if e["event"] in {"wrote", "hollow"})
        last = {rollover_of(event["note"]): event for event in notes}
        for record in evidence.records[name]:
            note = last.get(record["id"], {})
            claim = record["verdict"] if record["phase"] == "done" else None
            if note.get("event") == "hollow" and claim in {"saved", "nothing"}:
                yield f"{name}: {record['id']} is {claim} on a {note['kind']}"


def messages(evidence, name):
    nights = (night for night in evidence.logged("night") if night["resident"] == name)
    return [message for night in nights for message in night["messages"]]


def _is(message, text):
    return differences(message["text"], text) is not None


def _prompts(lives):
    """Each prompt that is not nezuban's own, and whether the agent lived to answer it."""
    return [
        (event["text"], bool(events([life[at:]], "idle")))
        for life in lives
        for at, event in enumerate(life)
        if event["event"] == "submitted" and not WHOLE_PROMPT.match(event["text"])
    ]


def lost_messages(evidence):
    """Called sent, or queued and not set aside. One that still waits at the end counts too."""
    for queue in evidence.logged("queue"):
        name = queue["resident"]
        arrived = [text for text, _ in _prompts(evidence.lives[name])]
        aside = [entry["text"] for entry in queue["messages"] if entry["state"] == "set_aside"]
        accounted = {"sent": arrived, "queued": arrived + aside}
        for message in messages(evidence, name):
            texts = accounted.get(message["answer"])
            if texts is not None and not any(_is(message, text) for text in texts):
                yield f"{name}: {message['text'][:40]!r} was {message['answer']}"


def doubled_messages(evidence):
    """A message may go again if its agent was killed before it had answered."""
    for name, lives in evidence.lives.items():
        prompts = _prompts(lives)
        for message in messages(evidence, name):
            arrivals = [answered for text, answered in prompts if _is(message, text)]
            if any(arrivals[:-1]):
                yield f"{name}: {message['text'][:40]!r} came {len(arrivals)} times"


def arrivals(lives, pattern):
    """Each such prompt's match, its time, and whether the agent lived to answer it."""
    return [
        (match, event["at"], bool(events([life[at:]], "idle")))
        for life in lives
        for at, event in enumerate(life)
        if event["event"] == "submitted" and (match := pattern.fullmatch(event["text"]))
    ]


def missed_routines(evidence):
    """A run that a kill met may be lost, but only if its history says that it is not known."""
    daily = {name: arrivals(lives, DAILY) for name, lives in evidence.lives.items()}
    successors = {name: _successors(lives) for name, lives in evidence.lives.items()}
    calm = calm_nights(evidence)
    for night in evidence.logged("night"):
        name, run = night["resident"], night["routine"]
        came = (m[1] for m, at, _ in daily[name] if night["began"] <= at <= night["ended"])
        if run["due"] not in came and (run["outcome"] != "unknown" or night in calm):
            yield f"{name}: that of {run['due']}, called {run['outcome']}"
    for night in calm:
        name = night["resident"]
        for record in evidence.records[name]:
            new = successors[name].get(record["id"], [])
            if record["number"] == night["until"] and not arrivals([new], AT_START):
                yield f"{name}: that of the start after {record['id']}"


def doubled_routines(evidence):
    """As with a message, one may go again if its agent was killed before it had answered."""
    for name, lives in evidence.lives.items():
        for (first, _, answered), (second, _, _) in pairwise(arrivals(lives, DAILY)):
            if answered and first[1] == second[1]:
                yield f"{name}: that of {first[1]}"
        for life in lives:
            for pattern in (AT_START, CARRY_ON):
                if len(found := arrivals([life], pattern)) > 1:
                    yield f"{name}: {life[0]['life']} got {found[0][0][0][:60]!r} again"


def unarchived_turns(evidence):
    for name, missing in evidence.unarchived.items():
        yield from (f"{name}: {session}, {who}: {text[:40]}" for session, who, text in missing)


def _successors(lives):
    """For each rollover that prompted an agent, the agent that came next."""
    pairs = zip(lives, [*lives[1:], []], strict=True)
    return {rollover_of(note): new for old, new in pairs for note in notes_asked([old])}


def false_briefed(evidence):
    for name, lives in evidence.lives.items():
        successors = _successors(lives)
        for record in evidence.records[name]:
            if record["briefed"] and (new := successors.get(record["id"])) is not None:
                killed = new and not was_terminated(new)  # perhaps before it could log
                if not events([new], "briefed") and not killed:
                    yield f"{name}: {record['id']}"


def keys_in_dialogs(evidence):
    for name, lives in evidence.lives.items():
        yield from (f"{name}: {event['key'][:40]!r}" for event in events(lives, "key_in_dialog"))


def drafts_sent(evidence):
    """Any prompt but a whole one of nezuban's, or one message with its words unchanged."""
    for name, lives in evidence.lives.items():
        sent = messages(evidence, name)
        for text, _ in _prompts(lives):
            if not any(_is(message, text) for message in sent):
                yield f"{name}: {text[:40]!r}"


def doubled_prompts(evidence):
    for name, lives in evidence.lives.items():
        asked = Counter(notes_asked(lives))
        yield from (f"{name}: {note} twice" for note, count in asked.items() if count > 1)
        prompts = Counter(map(rollover_of, asked))
        for record in evidence.records[name]:
            if prompts[record["id"]] > record["prompts"]:
                yield f"{name}: {record['id']} sent more prompts than it recorded"
        for life in lives:
            if len(events([life], "briefed")) > 1:
                yield f"{name}: {life[0]['life']} was briefed twice"


def doubled_restarts(evidence):
    for name, lives in evidence.lives.items():
        terminated = list(filter(was_terminated, lives))
        for life in terminated:
            last = life is lives[-1]  # which `down` ends
            if not (last or events([life], "idea") or _prompts([life]) or notes_asked([life])):
                yield f"{name}: {life[0]['life']} was ended with no talk and no flush"
        stops = sum(record["stopped"] for record in evidence.records[name])
        yield from [f"{name}: a stop that no rollover recorded"] * (len(terminated) - stops)


def leaked_processes(evidence):
    for name, lives in evidence.lives.items():
        yield from (f"{name}: one of {event['of']}" for event in events(lives, "survivor"))
    (left,) = evidence.logged("left")
    yield from left["processes"]


def stuck_nights(evidence):
    for night in evidence.logged("night"):
        if night["stuck"]:
            yield f"{night['resident']}: {night['word']} waited in vain for {night['stuck']}"
    yield from ("`nezuban down` failed" for down in evidence.logged("down") if down["status"])


def calm_nights(evidence):
    """Those with no fault of their own, and no kill while they lasted."""
    kills = evidence.logged("kill")
    return [
        night
        for night in evidence.logged("night")
        if not night["faults"]
        and not any(k["began"] <= night["ended"] and night["began"] <= k["ended"] for k in kills)
    ]


def failed_calm_nights(evidence):
    """Each must be one prompt, saved, and a new agent whose briefing holds the evening's idea."""
    successors = {name: _successors(lives) for name, lives in evidence.lives.items()}
    wanted = [("saved", 1, True, True, True)]
    for night in calm_nights(evidence):
        name, found = night["resident"], []
        for record in evidence.records[name]:
            if night["after"] < record["number"] <= night["until"]:
                briefings = events([successors[name].get(record["id"], [])], "briefed")
                knows = any(night["word"] in briefing["words"] for briefing in briefings)
                claims = (record[key] for key in ("verdict", "prompts", "restarted", "briefed"))
                found.append((*claims, knows))
        if found != wanted:
            yield f"{name}: {night['word']} ended as {found}"


def footprint(evidence):
    """The last daemon's nights, and its memory and open files in their second and last quarter.

    Memory is given with and without the pages of libraries. The kernel may drop those at any time,
    which would hide a leak of the same size.
    """
    samples = evidence.logged("sample")
    samples = [sample for sample in samples if sample["pid"] == samples[-1]["pid"]]
    quarter = max(len(samples) // 4, 1)
    parts = (samples[quarter : 2 * quarter] or samples, samples[-quarter:])
    memory = {
        "memory": [median(s["rss"] for s in part) for part in parts],
        "private memory": [median(s["rss"] - s.get("shared", 0) for s in part) for part in parts],
    }
    files = [min(sample["files"] for sample in part) for part in parts]  # less passing tmux calls
    return len(samples), memory, files


def growth(evidence):
    nights, memory, files = footprint(evidence)
    if nights < SETTLED_AFTER:
        return
    for kind, (before, after) in memory.items():
        if after - before > MOST_GROWTH:
            yield f"{kind} went from {before} to {after} bytes"
    if files[1] - files[0] > MOST_NEW_FILES:
        yield f"open files went from {files[0]} to {files[1]}"


CHECKS = (
    *(lost_ideas, lost_drafts, false_saved, false_briefed, keys_in_dialogs, drafts_sent),
    *(doubled_prompts, doubled_restarts, leaked_processes, stuck_nights, failed_calm_nights),
    *(lost_messages, doubled_messages, hollow_saved, unarchived_turns, growth),
    *(missed_routines, doubled_routines),
)


def check(evidence):
    return {each.__name__: list(each(evidence)) for each in CHECKS}
