"""What nezuban adds before a chat turn's model call, with 100,000 preferences.

The time runs from `say` until the request has reached a server on loopback.
"""

import itertools
import random
import statistics
import sys
import tempfile
import time
from datetime import UTC
from pathlib import Path

import msgspec

sys.path.insert(0, str(Path(__file__).parents[1]))

from nezuban_memory.companion.chat import Companion
from nezuban_memory.companion.settings import ChatSettings
from nezuban_memory.database import transaction
from nezuban_memory.distillation.preferences import add_preference
from nezuban_memory.distillation.profile import LAYERS, edit_layer
from nezuban_memory.distillation.schema import open_profile
from nezuban_memory.engines.kinds import make_engine
from nezuban_memory.engines.settings import EngineSettings
from nezuban_memory.folder import MemoryFolder
from tests.support.engine import ScriptedEngine

PREFERENCES = 100_000
TURNS = 40
TARGET_MS = 50
RANDOM = random.Random(1)
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, 20_001)))
ENGLISH = ["".join(RANDOM.choices("abcdefghiklmnoprstu", k=7)) for _ in ZIPF]
JAPANESE = ["".join(chr(0x4E00 + RANDOM.randrange(2000)) for _ in range(2)) for _ in ZIPF]


def english(count):
    return " ".join(RANDOM.choices(ENGLISH, cum_weights=ZIPF, k=count))


def japanese(count):
    return "の".join(RANDOM.choices(JAPANESE, cum_weights=ZIPF, k=count))


MESSAGES = {
    "12 words": lambda: english(12),
    "the 12 commonest words": lambda: " ".join(ENGLISH[:12]),
    "300 words": lambda: english(300),
    "Japanese, 45 characters": lambda: japanese(15),
}


def fill(folder, count=PREFERENCES):
    for layer in LAYERS:
        edit_layer(folder, layer, english(50))
    with open_profile(folder) as conn, transaction(conn):
        for number in range(count):
            text = f"Likes {english(6)}" if number % 2 else f"{japanese(4)}が好き"
            add_preference(conn, text, "life", waiting=False)


def measure(friend, model, message):
    arrivals, walls, cpus = [], [], []
    model.on_call = lambda _: arrivals.append((time.perf_counter(), time.process_time()))
    for _ in range(TURNS):
        text = message()
        arrivals.clear()
        wall, cpu = time.perf_counter(), time.process_time()
        recalling, *_ = friend.say(text)
        assert len(recalling.preferences) == 3
        walls.append((arrivals[0][0] - wall) * 1000)
        cpus.append((arrivals[0][1] - cpu) * 1000)
        friend.tend()
    return statistics.median(walls), statistics.quantiles(walls, n=20)[-1], statistics.median(cpus)


def main():
    with tempfile.TemporaryDirectory() as scratch, ScriptedEngine() as model:
        folder = MemoryFolder(Path(scratch), "hana", zone=UTC)
        folder.create()
        fill(folder)
        model.answers["fold"] = english(60)
        engine = make_engine("local", msgspec.convert(model.table(context=32768), EngineSettings))
        friend = Companion(folder, [engine], ChatSettings())
        slowest = 0
        for name, message in MESSAGES.items():
            median, late, cpu = measure(friend, model, message)
            print(
                f"{name}: median {median:.1f} ms, 95th percentile {late:.1f} ms, CPU {cpu:.1f} ms"
            )
            slowest = max(slowest, median)
    return int(slowest > TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
