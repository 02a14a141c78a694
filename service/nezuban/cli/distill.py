"""Commands that run engines over the archive: `distill` and `summarise`."""

from datetime import UTC, datetime

import click

from nezuban.cli.common import counted, json_option, memory_option, print_json, say, when
from nezuban.cli.observed import report
from nezuban.config.load import load_config
from nezuban.config.model import Config
from nezuban.errors import UsageError
from nezuban.home import Home
from nezuban_memory.distillation.progress import Progress, standing
from nezuban_memory.folder import MemoryFolder

_DOING = {
    "chunk": "reading the talk",
    "merge": "merging notes",
    "observe": "observing",
    "diary": "writing the diary",
    "profile": "updating the profile",
    "preferences": "finding preferences",
    "rate": "rating the change",
}
_cap_option = click.option("--no-cap", is_flag=True, help="Go past calls_per_night.")


@click.command()
@memory_option
@click.option("--status", is_flag=True, help="Only say what waits, and how the last run stands.")
@click.option(
    "--after-rollover", is_flag=True, help="As at night: only with enough talk, then summarise."
)
@_cap_option
@json_option
def distill(
    *, folder: MemoryFolder, status: bool, after_rollover: bool, no_cap: bool, as_json: bool
) -> None:
    """Turn new talk into diary, profile and preferences.

    A run that was stopped carries on where it was.
    """
    if status + after_rollover + no_cap > 1:
        raise UsageError("cannot mix --status, --after-rollover and --no-cap. Give one.")
    config = load_config(Home.find(), thorough=False)
    if status:
        _status(config, folder, as_json=as_json)
        return
    from nezuban.app import distillation, engines

    if after_rollover:
        done = distillation.after_rollover(config, folder)
    else:
        distiller = engines.distiller(config, folder, capped=not no_cap)
        done = distiller.run() if as_json else distiller.run(_tell)
    if as_json:
        print_json(done)
        return
    if done.chunks:
        say(f"Distilled {counted(done.chunks, 'chunk')} into {', '.join(done.diaries)}.")
        say(f"Changes applied: {done.applied}. Preferences seen again: {done.strengthened}.")
        say(f"Read it: nezuban diary show -r {folder.name}")
    else:
        say("Nothing to distil.")
    _mention_questions(folder, done.questions)


def _step(progress: Progress) -> str:
    return f"{progress.done + 1}/{progress.total} {progress.day} {_DOING[progress.step or 'chunk']}"


def _tell(progress: Progress) -> None:
    if progress.state == "running":
        click.echo(_step(progress), err=True)


def _mention_questions(folder: MemoryFolder, count: int) -> None:
    if count:
        say(f"{counted(count, 'question')} for you: nezuban questions list -r {folder.name}")


def _status(config: Config, folder: MemoryFolder, *, as_json: bool) -> None:
    now = standing(folder, config.distill, datetime.now(UTC))
    if as_json:
        print_json(now)
        return
    say(f"Waiting: {counted(now.chunks, 'chunk')}, {counted(now.turns, 'turn')}.")
    if not config.engines_for(folder.name, "distill"):
        say("Distillation is off: it has no engine.")
    if run := now.run:
        say(f"The run of {when(run.started)}: {run.state}.")
        if run.state != "done":
            say(run.error or _step(run), indent=2)
    if now.much and not (run and run.state == "running"):
        say(f"Worth a run: nezuban distill -r {folder.name}")
    _mention_questions(folder, now.questions)


@click.command()
@memory_option
@_cap_option
@json_option
def summarise(*, folder: MemoryFolder, no_cap: bool, as_json: bool) -> None:
    """Have an engine summarise older turns, for `recall`."""
    from nezuban.app import distillation, engines

    config = load_config(Home.find(), thorough=False)
    done = engines.summariser(config, folder, capped=not no_cap).run()
    distillation.check_summaries(done)
    words = f"Summarised {counted(done.turns, 'turn')}. Left: {done.left}."
    report(done, words + f" Given up: {done.given_up}." * bool(done.given_up), as_json=as_json)
