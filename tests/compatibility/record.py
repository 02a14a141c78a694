"""Records a release: a small home that it made, what it answered, and what it offered.

Run it once for each release, from an installation outside the checkout, whose path the home holds:
/opt/nezuban/bin/python -m tests.compatibility.record
"""

import json
import shutil
import signal
import tarfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from tests.compatibility.surface import surface
from tests.memory.rollouts import Rollout
from tests.support.engine import ScriptedEngine
from tests.support.site import Site, until

ROOT = Path("/tmp/nezuban-release")  # noqa: S108 - its records hold this path
QUESTIONS = [
    "history main",
    "strata list -r main",
    "strata collate ramen -r main",
    "search ramen -r main --only strata",
    "search 灯台 -r main --only archive",
    "recall -r main --level l2",
    "detail t1 -r main",
    "memory pending -r main",
    "memory list -r main",
    "diary list -r main",
    "profile show -r main",
    "preferences list -r main",
    "questions list -r main",
    "recall -r mate --level l2",
    "console devices",
    "export -r main",
    "carry list -r main --all",
    "routine list -r main",
    "routine history -r main",
    "search kiln --all --only archive",
    "export -r old",
]


def ask(site, question):
    if question.startswith("export"):
        text = f"[{','.join(site.run(*question.split()).stdout.splitlines())}]"
    else:
        text = site.run(*question.split(), "--json").stdout
    return json.loads(text.replace(str(site.root), str(ROOT)))


def import_old_history(site):
    """A compressed rollout and its fork, with one turn forgotten."""
    rollout = Rollout(site.home.root / "rollouts").turn(0, "The kiln is fired on Friday.")
    rollout.turn(1, "A word to forget.").fork(5).turn(6, "The glaze is celadon.")
    rollout.compress()
    site.run("import", rollout.path.parent, "-r", "old")
    site.run("forget", "t2", "--yes", "-r", "old")


def keep_lines_and_routines(site):
    site.run("carry", "add", "Answer in Japanese.", "--kind", "rule", "-r", "main")
    todo = site.json("carry", "add", "Oil the hinge.", "--kind", "todo", "-r", "main")
    site.run("carry", "close", todo["id"], "--why", "Done.", "-r", "main")
    site.run("routine", "add", "Read the tide table.", "--at", "07:00", "-r", "main")
    site.run("routine", "run", "1", "-r", "main")
    until(lambda: site.outcomes("-r", "main") == ["done"], "the routine's end")
    site.run("routine", "pause", "1", "-r", "main")  # or its next time would change by the day
    site.run("routine", "add", "Open the time capsule.", "--at", "2090-01-01 09:00", "-r", "main")


def live_in(site, engine):
    site.config |= {"timezone": "Asia/Tokyo", "engines": {"local": engine.table()}}
    site.configure()
    site.configure("mate", agent="companion", chat_engine="local")
    site.configure("old", agent="none")
    site.start()
    import_old_history(site)
    keep_lines_and_routines(site)
    (site.work / "tides.txt").write_text("High water at six.\n")
    site.run("send", "main", "Here are the tides.", "--attach", "tides.txt")
    site.wait_for("idle")
    for words in ("I like ramen.", "I am a ferry pilot.", "灯台を青く塗る"):
        site.talk(words)
    site.run("flush-now", "main")
    site.talk("The pump needs a washer.")
    site.talk("/fail", command=True)
    site.run("flush-now", "main", "--force", status=3)
    for fact in ("Deploys go out on Tuesdays", "Keeps three bees"):
        site.run("memory", "propose", fact, "-r", "main")
    site.run("memory", "approve", "1", "-r", "main")
    site.run("chat", "mate", "-m", "Good evening.")
    site.run("console", "token", "shortcut", "--scope", "status")
    site.run("pause", "main")
    site.talk("The anchor is unsaved.")
    status = site.json("status")
    site.talk("/slow 300", command=True)
    site.talk("Think it over.", then="busy")
    site.run("send", "main", "A queued message.", "--queue")
    site.stop_daemon(signal.SIGTERM)
    site.configure(distill_engine="local")
    site.run("distill", "-r", "main")
    site.configure(distill_engine="off")
    site.run("backup", "-r", "main", site.home.root / "main.tar.gz")
    site.run("backup", "--all", site.home.root / "all.tar.gz")
    return status


def stored(member):
    """Sockets, generated scripts and logs are made anew by any release."""
    kept = "run" not in member.name.split("/") or member.isdir()
    kept = kept or member.name.endswith(("run.json", ".jsonl"))
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member if kept and "logs" not in member.name else None


if __name__ == "__main__":
    folder = Path(__file__).with_name(f"release-{version('nezuban')}")
    folder.mkdir(exist_ok=True)
    shutil.rmtree(ROOT, ignore_errors=True)
    with ScriptedEngine() as scripted, closing(Site(ROOT)) as made:
        last_status = live_in(made, scripted)
        answers = {question: ask(made, question) for question in QUESTIONS}
        with tarfile.open(folder / "home.tar.gz", "w:gz") as archive:
            archive.add(made.home.root, ".", filter=stored)
    shutil.rmtree(ROOT)
    recorded = {"answers": answers, "status": last_status, "surface": surface()}
    (folder / "recorded.json").write_text(json.dumps(recorded, ensure_ascii=False, indent=1) + "\n")
