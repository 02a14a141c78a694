"""Retrieval quality, through the archive's own import and search.

    uv run python benchmarks/retrieval.py FOLDER

FOLDER holds locomo*.json (Maharana et al.) and jsquad*.json (JGLUE), in their published forms.
"""

import argparse
import json
import re
import tempfile
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean

from nezuban_memory.archive.importing import import_transcripts
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.lookup.search import search


def imported(root, sessions):
    """A memory of {session: (start, [(role, text), ...])}, read from Claude Code transcripts."""
    (root / "in").mkdir(parents=True)
    for name, (start, messages) in sessions.items():
        rows = (
            {
                "type": role,
                "sessionId": name,
                "uuid": str(place),
                "timestamp": (start + timedelta(seconds=place)).isoformat(),
                "message": {"role": role, "content": text},
            }
            for place, (role, text) in enumerate(messages)
        )
        (root / "in" / f"{name}.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in rows))
    folder = MemoryFolder(root / "memory", "bench", zone=UTC)
    import_transcripts(folder, [root / "in"], datetime.now(UTC))
    return folder


def locomo_sessions(talk):
    for key, said in talk.items():
        if re.fullmatch(r"session_\d+", key):
            start = datetime.strptime(
                f"{talk[f'{key}_date_time']} +0000", "%I:%M %p on %d %B, %Y %z"
            )
            roles = {talk["speaker_a"]: "user", talk["speaker_b"]: "assistant"}
            messages = [(roles[m["speaker"]], f"{m['speaker']}: {m['text']}") for m in said]
            yield key.removeprefix("session_"), (start, messages)


def locomo(path, scratch):
    recall, any_found, five_hits = defaultdict(list), [], []
    for sample in json.loads(path.read_text()):
        folder = imported(
            scratch / sample["sample_id"], dict(locomo_sessions(sample["conversation"]))
        )
        for qa in sample["qa"]:
            wanted = set(re.findall(r"D:?(\d+):", " ".join(qa["evidence"])))
            if wanted:
                found = [hit.session for hit in search(folder, qa["question"], limit=50)]
                best = set(list(dict.fromkeys(found))[:5])
                recall[qa["category"]].append(len(wanted & best) / len(wanted))
                any_found.append(bool(wanted & best))
                five_hits.append(len(wanted & set(found[:5])) / len(wanted))
    print(f"LoCoMo, {len(any_found)} questions")
    print(f"  session R@5              {mean(x for xs in recall.values() for x in xs):.1%}")
    for category, shares in sorted(recall.items()):
        print(f"    category {category} ({len(shares):3})       {mean(shares):.1%}")
    print(f"  any evidence session     {mean(any_found):.1%}")
    print(f"  within the first 5 hits  {mean(five_hits):.1%}")


def jsquad(path, scratch):
    articles = json.loads(path.read_text())["data"]
    paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]]
    start = datetime(2026, 1, 1, tzinfo=UTC)
    sessions = {
        str(place): (start + timedelta(hours=place), [("user", paragraph["context"])])
        for place, paragraph in enumerate(paragraphs)
    }
    folder = imported(scratch / "jsquad", sessions)
    ranks = []
    for place, paragraph in enumerate(paragraphs):
        for qa in paragraph["qas"]:
            found = [hit.session for hit in search(folder, qa["question"], limit=10)]
            ranks.append(found.index(str(place)) if str(place) in found else 10)
    print(f"JSQuAD, {len(ranks)} questions on {len(paragraphs)} paragraphs")
    for depth in (1, 10):
        print(f"  R@{depth:<2}                     {mean(rank < depth for rank in ranks):.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for measure in (locomo, jsquad):
        path = next(folder.glob(f"{measure.__name__}*.json"), None)
        if path is None:
            parser.error(f"{folder} holds no {measure.__name__}*.json")
        with tempfile.TemporaryDirectory() as scratch:
            measure(path, Path(scratch))


if __name__ == "__main__":
    main()
