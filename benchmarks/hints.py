"""What hints bring to a question, how often they come with a chore, and what they cost.

    uv run python benchmarks/hints.py quality FOLDER [--part tuning] [--large DIR]
    uv run python benchmarks/hints.py speed [--large DIR]

FOLDER is as for retrieval.py. With --large the archives of 100,000 turns are kept for the next run.
"""

import argparse
import json
import re
import shutil
import tempfile
import time
import tomllib
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean, median

from coding_talk import CodingTalk
from retrieval import imported, locomo_sessions

from nezuban_memory.archive.importing import import_transcripts
from nezuban_memory.briefing.compose import compose_briefing
from nezuban_memory.carry.reading import read_carried
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.hints.lookup import Context, find_hints, prepare_hints
from nezuban_memory.ledger.candidates import approve, propose
from nezuban_memory.ledger.entries import Wording
from nezuban_memory.saving.notes import store_note

START = datetime(2026, 1, 1, tzinfo=UTC)
LANGUAGES = ("en", "ja")
CHORES = tomllib.loads(Path(__file__).with_name("chores.toml").read_text())
PLANTED = [
    "Keep the lighthouse photos as TIFF, because the museum prints them.",
    "灯台の写真は博物館が印刷するので、TIFF形式で保管する。",
]
PARTS = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2)}


def flat(text):
    return " ".join(text.split())


def briefed(folder):
    prepare_hints(folder)
    return folder, Context(briefing=compose_briefing(folder))


def hinted(memories, prompts):
    """The share of prompts that get any hint."""
    return mean(
        bool(find_hints(folder, prompt, context).text)
        for folder, context in memories
        for prompt in prompts
    )


def report_chores(name, memories, part, languages=LANGUAGES):
    shares = (f"{each} {hinted(memories, CHORES[part][each]):.1%}" for each in languages)
    print(f"  chores with hints, {name}: {', '.join(shares)}")


def evidence_reached(sample, folder, context):
    """For each question: its category, and the share of its evidence in the briefing and in all."""
    talk = sample["conversation"]
    sessions = (said for key, said in talk.items() if re.fullmatch(r"session_\d+", key))
    texts = {each["dia_id"]: flat(each["text"]) for said in sessions for each in said}
    briefing = flat(context.briefing)
    for qa in sample["qa"]:
        named = re.findall(r"D:?(\d+):0*(\d+)", " ".join(qa["evidence"]))
        wanted = {texts[key] for each in named if (key := "D{}:{}".format(*each)) in texts}
        if wanted and qa["category"] < 5:
            hints = flat(find_hints(folder, qa["question"], context).text)
            yield (
                qa["category"],
                mean(text in briefing for text in wanted),
                mean(text in briefing or text in hints for text in wanted),
            )


def locomo(path, scratch, part, crowd):
    """Each conversation alone, and then as the oldest talk among the turns of `crowd`."""
    samples = json.loads(path.read_text())[PARTS[part]]
    memories, alone, crowded = [], [], []
    for sample in samples:
        root = scratch / sample["sample_id"]
        memories.append(briefed(imported(root, dict(locomo_sessions(sample["conversation"])))))
        alone += evidence_reached(sample, *memories[-1])
        mixed = MemoryFolder(shutil.copytree(crowd.root, root / "mixed"), "bench", zone=UTC)
        import_transcripts(mixed, [root / "in"], datetime.now(UTC))
        crowded += evidence_reached(sample, *briefed(mixed))
        shutil.rmtree(mixed.root)
    print(f"LoCoMo, {len(samples)} conversations, {len(alone)} questions: evidence that arrives")
    print(f"  by the briefing alone: {mean(row[1] for row in alone):.1%}")
    print(f"  by briefing and hints: {mean(row[2] for row in alone):.1%}")
    for category in range(1, 5):
        print(f"    category {category}: {mean(r[2] for r in alone if r[0] == category):.1%}")
    print(f"  among 100,000 turns of coding talk: {mean(row[2] for row in crowded):.1%}")
    report_chores("LoCoMo", memories, part)
    return [qa["question"] for sample in samples for qa in sample["qa"] if qa["category"] < 5]


def jsquad(path, scratch, part):
    articles = json.loads(path.read_text())["data"]
    paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]]
    sessions = {
        str(place): (START + timedelta(hours=place), [("user", paragraph["context"])])
        for place, paragraph in enumerate(paragraphs)
    }
    folder, context = briefed(imported(scratch / "jsquad", sessions))
    asked, reached = [], []
    for article in articles[PARTS[part]]:
        for paragraph in article["paragraphs"]:
            for qa in paragraph["qas"]:
                text = flat(context.briefing + find_hints(folder, qa["question"], context).text)
                answer = flat(qa["answers"][0]["text"])
                sentences = re.findall("[^。]+", flat(paragraph["context"].partition("[SEP]")[2]))
                reached.append(any(answer in each and each.strip() in text for each in sentences))
                asked.append(qa["question"])
    print(f"JSQuAD, {len(reached)} questions")
    print(f"  a sentence of its paragraph with the answer reaches the model: {mean(reached):.1%}")
    report_chores("JSQuAD", [(folder, context)], part)
    return asked


def fill(folder, talks, turns):
    """Import turns that are taken from each talk in turn, 100 to a session."""
    folder.create()
    transcript = folder.root / "talk.jsonl"
    with transcript.open("w") as file:
        for number in range(turns):
            said = talks[number % len(talks)].turn()
            for role, text in zip(("user", "assistant"), said, strict=True):
                row = {
                    "type": role,
                    "sessionId": f"session-{number // 100}",
                    "uuid": f"{number}-{role}",
                    "timestamp": (START + timedelta(minutes=5 * number)).isoformat(),
                    "message": {"role": role, "content": text},
                }
                file.write(json.dumps(row, ensure_ascii=False) + "\n")
    import_transcripts(folder, [transcript], datetime.now(UTC))
    transcript.unlink()


def coding_memory(root, language, chores, turns, seed=1):
    folder = MemoryFolder(root, "bench", language, UTC)
    if not folder.archive.exists():
        fill(folder, [CodingTalk(language, chores, seed)], turns)
    return briefed(folder)


def quality(data, scratch, large, part):
    big = {
        language: coding_memory(
            large / f"{language}-{part}", language, CHORES[part][language], 100_000
        )
        for language in LANGUAGES
    }
    unrelated = {
        "en": locomo(next(data.glob("locomo*.json")), scratch, part, big["en"][0]),
        "ja": jsquad(next(data.glob("jsquad*.json")), scratch, part),
    }
    for language in LANGUAGES:
        print(f"Coding talk that holds the chores, {language}")
        chores = CHORES[part][language]
        small = [
            coding_memory(scratch / f"{language}-{seed}", language, chores, 100, seed)
            for seed in range(5)
        ]
        for name, memories in (("100 turns", small), ("100,000 turns", [big[language]])):
            report_chores(name, memories, part, [language])
            share = hinted(memories, unrelated[language][::4])
            print(f"  questions on other subjects with hints, {name}: {share:.1%}")
        sessions = {
            str(number): (START, [("user", "hello"), ("assistant", chore)])
            for number, chore in enumerate(chores)
        }
        worst = imported(scratch / f"{language}-worst", sessions), Context()
        report_chores("each said once by the agent, and nothing else", [worst], part, [language])


def large_memory(root):
    """100,000 turns, 365 strata, over 2,000 carried lines and 100 ledger entries, built once."""
    folder = MemoryFolder(Path(root), "bench", zone=UTC)
    if not folder.archive.exists():
        talks = [CodingTalk(language, CHORES["tuning"][language]) for language in LANGUAGES]
        fill(folder, talks, 100_000)
        for day in range(365):
            talk = talks[day % 2]
            story = "\n\n".join(" ".join(talk.turn()) for _ in range(5))
            decisions = [talk.finding() for _ in range(6)] + PLANTED * (day == 3)
            note = folder.inbox / f"day-{day:03}.md"
            note.write_text(f"## Notes\n{story}\n\n## Decisions\n- " + "\n- ".join(decisions))
            store_note(folder, note, START + timedelta(days=day))
        for number in range(100):
            wording = Wording(content=talks[number % 2].finding(), category="project")
            approve(folder, propose(folder, wording, START).id, START)
    prepare_hints(folder)
    return folder


def sample_prompts():
    """Prompts for `large_memory`, by kind."""
    prompts = {
        "an old decision": [
            "Why are the lighthouse photos kept as TIFF?",
            "灯台の写真はどの形式で保管するんだっけ？",
        ]
    }
    for language in LANGUAGES:
        talk = CodingTalk(language, CHORES["tuning"][language], seed=2)
        prompts[f"chores, {language}"] = talk.chores
        prompts[f"work, {language}"] = [talk.ask() for _ in range(50)]
        pastes = ("\n".join(talk.turn()[1] for _ in range(300)) for _ in range(10))
        prompts[f"long pastes, {language}"] = [f"{talk.ask()}\n{paste}" for paste in pastes]
    return prompts


def speed(large):
    folder, context = briefed(large_memory(large / "memory"))
    print(f"{len(read_carried(folder).lines):,} carried lines; processor time for each prompt")
    for kind, prompts in sample_prompts().items():
        times, found = [], 0
        for prompt in prompts:
            started = time.process_time()
            found += bool(find_hints(folder, prompt, context).text)
            times.append((time.process_time() - started) * 1000)
        print(
            f"  {kind}: median {median(times):.1f} ms, most {max(times):.1f} ms;"
            f" hints for {found} of {len(prompts)}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["quality", "speed"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--part", choices=PARTS, default="held-out")
    parser.add_argument("--large", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        large = options.large or Path(scratch)
        if options.measure == "speed":
            speed(large)
        elif options.folder:
            quality(options.folder, Path(scratch), large, options.part)
        else:
            parser.error("quality needs a FOLDER")


if __name__ == "__main__":
    main()
