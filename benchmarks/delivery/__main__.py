"""Sends seeded, varied messages to real agents, and judges by what their model received."""

import argparse
import os
import signal
import sys
import textwrap
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pytest

from benchmarks.delivery.judge import Outcome, Verdict, passes
from benchmarks.delivery.sameness import Forgiven
from benchmarks.delivery.sending import deliver
from benchmarks.delivery.stage import AGENTS

SHOWN = 200  # characters from each end of a long text, and around its first difference


def excerpt(text: str, around: int = 0) -> str:
    if len(text) <= 3 * SHOWN:
        return repr(text)
    start = max(around - SHOWN // 2, 0)
    return f"{text[start : start + SHOWN]!r} (from {start} of {len(text)}) … {text[-SHOWN:]!r}"


def show(agent: str, verdict: Verdict) -> None:
    attempt, message = verdict.attempt, verdict.attempt.message
    texts = [message.text, *(turn.text for turn in verdict.arrived)]
    same = len(os.path.commonprefix(texts[:2])) if verdict.arrived else 0  # noqa: RUF071
    print(f"\n{agent} #{message.number} ({message.kind}): {verdict.outcome}")
    print(f"  sent:    {excerpt(message.text, same)}")
    if attempt.refusal is not None:
        print(f"  refusal: {attempt.refusal}")
    for turn in verdict.arrived:
        print(f"  arrived: {excerpt(turn.text, same)}{' and a file' if turn.attached else ''}")
    rows = [row.rstrip() for row in attempt.screen.splitlines() if row.strip()]
    print(textwrap.indent("\n".join(rows[-16:]), "  | "))


def measure(agent: str, seed: int, numbers: Sequence[int], tmux: Path | None) -> bool:
    verdicts, versions, began = [], set(), time.monotonic()
    for batch in deliver(agent, seed, numbers, tmux):
        verdicts += batch.verdicts
        versions.add(batch.tmux_version)
        for verdict in batch.verdicts:
            if verdict.outcome is not Outcome.INTACT:
                show(agent, verdict)
        print(f"{agent}: {len(verdicts)} of {len(numbers)}", flush=True)
    print(
        f"\n{AGENTS[agent][1]} on tmux {', '.join(sorted(versions))}, seed {seed}: "
        f"{len(verdicts)} messages in {time.monotonic() - began:.0f} s"
    )
    for outcome in Outcome:
        found = [v.attempt.message.number for v in verdicts if v.outcome is outcome]
        replay = found and outcome is not Outcome.INTACT
        which = f" (--only {','.join(map(str, found))})" if replay else ""
        print(f"  {outcome}: {len(found)}{which}")
    forgiven = Counter(kind for verdict in verdicts for kind in verdict.forgiven)
    exact = sum(v.outcome is Outcome.INTACT and not v.forgiven for v in verdicts)
    print(f"  of the intact, {exact} were exact. The others were forgiven:")
    print(*(f"    {kind}: {forgiven[kind]}" for kind in Forgiven), sep="\n", flush=True)
    return passes(verdicts)


def number_list(text: str) -> list[int]:
    return [int(part) for part in text.split(",")]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.delivery", description=__doc__)
    parser.add_argument(
        "--agent", action="append", choices=AGENTS, help="repeatable; default: all but claude-2.0"
    )
    parser.add_argument("--count", type=int, default=200, help="messages for each agent")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", type=number_list, metavar="N[,N…]", help="replay these messages")
    parser.add_argument("--tmux", type=Path, metavar="PATH", help="the tmux program to run")
    options = parser.parse_args()
    numbers = options.only or range(1, options.count + 1)
    if min(numbers, default=0) < 1:
        parser.error("--count and --only must be above 0.")
    if options.tmux and not (options.tmux.is_file() and os.access(options.tmux, os.X_OK)):
        parser.error(f"{options.tmux} is not a program. Give the path of tmux itself.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it tidies up
    agents = options.agent or ["claude", "codex", "gemini"]
    try:
        results = [measure(agent, options.seed, numbers, options.tmux) for agent in agents]
    except (pytest.skip.Exception, pytest.fail.Exception) as error:  # an agent is not installed
        parser.error(str(error))
    return 0 if all(results) else 1


sys.exit(main())
