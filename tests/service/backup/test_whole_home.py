"""A home is backed up and restored in this process, with no daemon."""

import dataclasses
import io
import json
import shutil
import tarfile
import time
import tomllib
from contextlib import closing
from datetime import UTC
from pathlib import Path

import pytest

from nezuban.app import backups
from nezuban.app.home_backup.making import back_up_home
from nezuban.app.home_backup.paths import Move
from nezuban.app.home_backup.settings import secret_keys
from nezuban.config.load import load_config
from nezuban.console_db import open_console
from nezuban.errors import NezubanError, UsageError
from nezuban.handoff.projects import find_project, project_memory
from nezuban.home import Home
from nezuban.memory import memory_folder
from nezuban.state.journal import Journal
from nezuban.state.marks import DAY, Marks, load_marks, save_marks
from nezuban.state.queue import Message, MessageQueue
from nezuban.state.routines import Progress, Routine, RoutineBook, RoutineRun
from nezuban.state.store import Store
from nezuban_memory import backup
from nezuban_memory.archive.importing import import_transcripts
from nezuban_memory.archive.transcript_list import read_list, write_list
from nezuban_memory.backup.tarball import Manifest
from nezuban_memory.briefing.work import WorkState, read_work, write_work
from nezuban_memory.carry.reading import read_carried
from nezuban_memory.forgetting.forget import forget
from nezuban_memory.saving.notes import store_note
from nezuban_supervisor.rollover.state import Order, Phase, Policy, Rollover, Step, Trigger
from nezuban_supervisor.schedule import parse_schedule
from tests.memory.rollouts import Rollout
from tests.memory.talk import KEY, NOW, Talk, said, stratum

CONFIG = """\
language = "ja"  # mine
timezone = "UTC"

[residents.main]
agent = "demo"
dir = "{user}/ideas"
schedule = "03:00"

[alerts]
saved = true

[residents.hana]
agent = "companion"
"""


class Machine:
    def __init__(self, user, monkeypatch):
        self.user, self.home, self._patch = user, Home(user / ".nezuban"), monkeypatch
        (user / "ideas").mkdir(parents=True)

    def configure(self, text):
        self.home.create()
        self.home.config.write_text(text.replace("{user}", str(self.user)))

    def memory(self, name="main"):
        folder = memory_folder(self.home, load_config(self.home), name)
        folder.create()
        return folder

    def store(self):
        return closing(Store(self.home.state))

    def leave(self):
        """Back up, and leave nothing of this machine behind."""
        self._patch.setenv("HOME", str(self.user))
        made = back_up_home(self.home, self.user.parent)
        shutil.rmtree(self.user)
        return Path(made.path)

    def restore(self, file, *names):
        self._patch.setenv("HOME", str(self.user))
        return backups.restore(self.home, file, names, Order())

    def settings(self):
        return tomllib.loads(self.home.config.read_text())


@pytest.fixture
def mac(tmp_path, monkeypatch):
    monkeypatch.delenv("NEZUBAN_RESIDENT", raising=False)
    machine = Machine(tmp_path.resolve() / "Users" / "a", monkeypatch)
    machine.configure(CONFIG)
    Talk(machine.user).turn("the kiln is hot").into(machine.memory())
    return machine


@pytest.fixture
def linux(tmp_path, monkeypatch):
    return Machine(tmp_path.resolve() / "home" / "a", monkeypatch)


def night(name, at, phase=Phase.DONE, **fields):
    policy = Policy(deadline=1, flush_timeout=1)
    steps = (Step(Phase.WAITING, at),)
    return Rollover(
        id=name, trigger=Trigger.SCHEDULE, policy=policy, phase=phase, steps=steps, **fields
    )


def note(folder, name, text):
    (folder.inbox / name).write_text(text)
    store_note(folder, folder.inbox / name, NOW)


def files_of(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_every_memory_and_the_persons_files_arrive_and_no_device(mac, linux):
    (mac.memory("hana").root / "persona.md").write_text("# Hana")
    mac.memory().prompts_file.write_text("# my words")
    stratum(mac.memory("removed"), "old", "left behind")
    mac.home.agents.mkdir()
    (mac.home.agents / "mine.toml").write_text("# my rules")
    (mac.home.run / "tmux.pid").write_text("123")
    with open_console(mac.home) as conn:
        conn.execute("INSERT INTO push_key VALUES ('private', 'public')")
    file = mac.leave()

    restored = linux.restore(file)

    assert linux.home.config.read_text() == CONFIG.replace("{user}", str(linux.user))
    assert said(linux.memory()) == ["the kiln is hot", "Noted."]
    assert (linux.memory("hana").root / "persona.md").read_text() == "# Hana"
    assert linux.memory().prompts_file.read_text() == "# my words"
    assert (linux.memory("removed").strata / "old.md").read_text() == "left behind"
    assert (linux.home.agents / "mine.toml").read_text() == "# my rules"
    assert (restored.missing, restored.running) == ((), None)
    with tarfile.open(file) as tar:
        tops = {name.partition("/")[0] for name in tar.getnames()}
    assert tops == {"nezuban-backup.json", "config.toml", "state.json", "agents", "residents"}
    assert not any(p.stat().st_mode & 0o077 for p in [file, *linux.home.root.rglob("*")])


def test_what_this_machine_lacks_is_named(mac, linux):
    mac.configure(
        '[residents.main]\nagent = "demo"\ndir = "{user}/gone"\ncommand = ["{user}/bin/agent"]\n'
        '[engines.far]\nkind = "ollama"\nmodel = "m"\nkey_file = "~/key"\n'
    )

    missing = {each.setting: each.path for each in linux.restore(mac.leave()).missing}

    assert missing == {
        "residents.main.dir": f"{linux.user}/gone",
        "residents.main.command": f"{linux.user}/bin/agent",
        "engines.far.key_file": f"{linux.user}/key",
    }


def test_nights_join_those_here_in_order_and_none_is_owed(mac, linux):
    now, saved = time.time(), mac.memory().strata / "night.md"
    with mac.store() as store:
        Journal(store, "main").write(night("old", now - 9 * DAY, strata=(str(saved),)))
        Journal(store, "main").write(night("half-done", now - 8 * DAY, Phase.STOPPING))
        marks = Marks(schedule="03:00 UTC", last_slot=now - 8 * DAY, owed_at=now, deaths=5)
        save_marks(store, "main", marks)
    with linux.store() as store:
        Journal(store, "main").write(night("here", now - DAY))
    file = mac.leave()

    linux.restore(file)
    linux.restore(file)

    with linux.store() as store:
        nights, marks = Journal(store, "main").newest(9), load_marks(store, "main")
    assert [each.id for each in nights] == ["here", "old"]
    assert nights[1].strata == (str(linux.memory().strata / "night.md"),)
    schedule = parse_schedule("03:00", UTC)
    marks.follow("03:00", UTC, schedule, now, was=None)
    assert (marks.take_slot(schedule, now), marks.owed_at, marks.deaths) == (None, None, 0)


def test_routines_go_on_from_now_and_queued_messages_wait_for_the_person(mac, linux):
    now = time.time()
    past = {"zone": "UTC", "next_at": now - 3 * DAY, "last_at": now - 4 * DAY}
    with mac.store() as store:
        RoutineBook(store, "main").put(
            Routine(at="07:00", text="daily", **past),
            Routine(at="30m", text="often", **past),
            Routine(at="2020-01-01 09:00", text="once", **past),
            RoutineRun(routine=1, slot=now - 5 * DAY, progress=Progress.DONE),
            RoutineRun(routine=1, slot=now - 4 * DAY),
        )
        MessageQueue(store, "main").add(Message("buy clay"))
        save_marks(store, "main", Marks(paused=True))
    with linux.store() as store:
        RoutineBook(store, "main").put(Routine(at="start", text="mine", zone="UTC", last_at=now))
    file = mac.leave()

    (main,) = linux.restore(file).residents
    (again,) = linux.restore(file).residents

    assert (main.routines, main.set_aside, main.missed, main.paused) == (3, 1, ("once",), True)
    assert (again.routines, again.set_aside) == (0, 0)
    with linux.store() as store:
        book, queue = RoutineBook(store, "main"), MessageQueue(store, "main")
        routines = {routine.text: routine for routine in book.all}
        assert [r.progress for r in book.history(9, routines["daily"].id)] == ["unknown", "done"]
    assert {text: r.id for text, r in routines.items()} == {
        "mine": 1,
        "often": 2,
        "once": 3,
        "daily": 4,
    }
    assert now < routines["often"].next_at < now + 3600
    assert now < routines["daily"].next_at < now + DAY + 60
    assert (routines["once"].next_at, book.open) == (None, [])
    assert [(each.text, each.state) for each in queue.entries()] == [("buy clay", "set_aside")]


def test_what_is_here_stays(mac, linux):
    note(mac.memory(), "a.md", "## Rules\n- Always fire the kiln slowly")
    linux.configure(
        'traces = false\nlanguage = "en"\n[console]\nport = 9000\n'
        '[residents.main]\nagent = "demo"\ndir = "{user}"\nschedule = "04:00"\nenv = { A = "b" }\n'
        '[residents.other]\nagent = "none"\n'
    )
    before = linux.home.config.read_text()
    note(linux.memory(), "b.md", "## Rules\n- Never glaze on a Monday")
    Talk(linux.user, "s2").turn("imported here").into(linux.memory())

    restored = linux.restore(mac.leave())

    settings = linux.settings()
    main = {"agent": "demo", "dir": str(linux.user), "schedule": "03:00", "env": {"A": "b"}}
    assert settings["residents"] == {
        "main": main,
        "hana": {"agent": "companion"},
        "other": {"agent": "none"},
    }
    assert (settings["traces"], settings["console"], settings["alerts"]) == (
        False,
        {"port": 9000},
        {"saved": True},
    )
    assert restored.kept == ("language", "residents.main.dir")
    assert Path(restored.previous_config).read_text() == before
    assert {"the kiln is hot", "imported here"} <= set(said(linux.memory()))
    lines = read_carried(linux.memory()).lines
    assert len({line.id for line in lines}) == 2
    assert {line.text for line in lines} == {
        "Always fire the kiln slowly",
        "Never glaze on a Monday",
    }


@pytest.mark.parametrize(
    "theirs",
    [
        'residents.main.agent = "none"\nresidents.main.quiet = "1m"\n',
        'residents = { main = { agent = "none", quiet = "1m" } }\n',
        '\ufeff[Residents.main]\r\nAgent = "none"\r\nquiet = "1m"',
    ],
)
def test_a_config_merges_however_it_is_written(mac, linux, theirs):
    mac.configure(theirs)
    linux.configure(
        'language = "ja"\n[residents.main]\nagent = "none"\nenv = { A = "b" }\n'
        '[residents.b]\nagent = "none"\n[residents.b.env]\nC = "d"\n'
    )

    assert linux.restore(mac.leave()).kept == ()

    config = load_config(linux.home)
    main, other = config.residents["main"], config.residents["b"]
    assert (config.language, main.quiet, main.env, other.env) == ("ja", 60, {"A": "b"}, {"C": "d"})


def test_turns_here_are_read_from_a_compressed_transcript_or_else_counted(mac, linux):
    linux.configure(CONFIG)
    rollout = Rollout(linux.user / "codex").turn(1, "compressed since")
    gone = Talk(linux.user, "s2").turn("deleted since")
    import_transcripts(linux.memory(), [rollout.path, gone.path], NOW)
    rollout.compress()
    gone.path.unlink()

    (main,) = linux.restore(mac.leave()).residents

    assert set(said(linux.memory(), "person")) == {"the kiln is hot", "compressed since"}
    assert main.left_out == 1


def test_a_forgotten_turn_that_was_imported_here_stays_forgotten(mac, linux):
    linux.configure(CONFIG)
    secret = Talk(linux.user, "s2").turn("a secret")
    secret.into(mac.memory())
    secret.into(linux.memory())
    forget(mac.memory(), turns=["t2"])

    (main,) = linux.restore(mac.leave()).residents

    assert (said(linux.memory(), "person"), main.left_out) == (["the kiln is hot"], 0)


def test_a_restore_that_fails_halfway_says_so_and_can_be_run_again(mac, linux):
    file = mac.leave()
    linux.home.residents.mkdir(parents=True)
    linux.home.memory_of("main").touch()

    with pytest.raises(NezubanError, match=r"incomplete, and nezuban is down.*`nezuban up`"):
        linux.restore(file)

    linux.home.memory_of("main").unlink()
    linux.restore(file)
    assert "the kiln is hot" in said(linux.memory())


def test_a_broken_config_is_replaced_and_kept(mac, linux):
    linux.configure("[residents")

    previous = linux.restore(mac.leave()).previous_config

    assert Path(previous).read_text() == "[residents"
    assert list(load_config(linux.home).residents) == ["main", "hana"]


def test_a_resident_in_the_same_folder_takes_its_old_name(mac, linux):
    (linux.user / "work").mkdir()
    mac.configure(CONFIG + '[residents.job]\nagent = "demo"\ndir = "{user}/work"\n')
    Talk(mac.user, "s3").turn("the report is due").into(mac.memory("job"))
    linux.configure('[residents.main]\nagent = "demo"\ndir = "{user}/work"\n')
    Talk(linux.user, "s2").turn("hello, job").into(linux.memory())
    with linux.store() as store:
        Journal(store, "main").write(night("here", 1))

    assert linux.restore(mac.leave()).renamed == {"main": "job"}

    assert said(linux.memory(), "person") == ["the kiln is hot"]
    assert set(said(linux.memory("job"), "person")) == {"the report is due", "hello, job"}
    assert linux.settings()["residents"]["main"]["dir"] == f"{linux.user}/ideas"
    with linux.store() as store:
        assert Journal(store, "job").find("here")


def test_a_projects_memory_follows_its_folder(mac, linux):
    project = project_memory(mac.home, mac.user / "ideas")
    Talk(mac.user, "p").row("user", "a hooked word", cwd=f"{mac.user}/ideas/src").into(project)

    linux.restore(mac.leave())

    assert said(find_project(linux.home, f"{linux.user}/ideas")) == ["a hooked word"]


def test_only_transcripts_that_came_along_are_listed_and_no_process(mac, linux):
    came = Talk(mac.user, "came").turn("said after the backup").path
    write_list(mac.memory(), {came: 1, mac.user / "stayed.jsonl": 99})
    write_work(mac.memory(), WorkState(at=1, running=("npm start",), branch="glaze"))
    shutil.copy(came, linux.user)

    linux.restore(mac.leave())

    assert list(read_list(linux.memory())) == [linux.user / came.name]
    assert "said after the backup" in said(linux.memory())
    assert read_work(linux.memory()) == WorkState(at=1, branch="glaze")


@pytest.mark.parametrize("has_them", [True, False])
def test_a_backup_writes_in_no_folder_of_strata_that_it_names(mac, linux, has_them):
    mac.configure('[residents.main]\nagent = "none"\nstrata = "{user}/ideas"\n')
    (mac.user / "ideas" / "note.md").write_text("as backed up")
    if has_them:
        (linux.user / "ideas" / "note.md").write_text("edited since")
    before = files_of(linux.user / "ideas")

    restored = linux.restore(mac.leave())

    assert files_of(linux.user / "ideas") == before
    text = (linux.memory().strata / "note.md").read_text()
    expected = ("edited since", ()) if has_them else ("as backed up", ("main",))
    assert (text, restored.strata_moved) == expected


def with_member(name, content=b"", **fields):
    def spoil(data):
        out = io.BytesIO()
        with (
            tarfile.open(fileobj=io.BytesIO(data)) as old,
            tarfile.open(fileobj=out, mode="w:gz") as tar,
        ):
            extra = tarfile.TarInfo(name)
            for key, value in {"size": len(content), **fields}.items():
                setattr(extra, key, value)
            files = {member.name: (member, old.extractfile(member)) for member in old}
            for member, file in (files | {name: (extra, io.BytesIO(content))}).values():
                tar.addfile(member, file)
        return out.getvalue()

    return spoil


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda data: data[:-4], "damaged"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda _: b"", "no backup"),
        (with_member("nezuban-backup.json", b'{"format": 3, "home": []}'), "Upgrade"),
        (with_member("../outside"), "no file of"),
        (with_member("residents/link", type=tarfile.SYMTYPE, linkname=".."), "no file of"),
        (with_member("console.db"), "no file of"),
        (with_member("residents/main/archive.db", b"spoilt" * 999), "archive is damaged"),
        (with_member("state.json", b'{"main": 1}'), "state.json"),
        (with_member("config.toml", b"later = 1"), "its config"),
        (with_member("config.toml", b'[residents.x]\nagent = "later"'), "its config"),
    ],
)
def test_a_bad_file_changes_nothing(mac, linux, spoil, why):
    file = mac.leave()
    file.write_bytes(spoil(file.read_bytes()))

    with pytest.raises(UsageError, match=why):
        linux.restore(file)

    assert list(linux.user.iterdir()) == [linux.user / "ideas"]


def test_a_whole_home_does_not_go_into_one_resident(mac, linux):
    linux.configure(CONFIG)
    with pytest.raises(UsageError, match="Leave out -r"):
        linux.restore(mac.leave(), "main")


def test_one_residents_backup_adds_it_to_an_empty_home(mac, linux, monkeypatch):
    monkeypatch.setenv("HOME", str(mac.user))
    file = Path(backups.back_up(mac.home, mac.memory(), mac.user.parent).path)
    shutil.rmtree(mac.user)

    linux.restore(file)

    assert linux.settings() == {
        "residents": {"main": {"agent": "demo", "dir": f"{linux.user}/ideas"}}
    }
    assert "the kiln is hot" in said(linux.memory())


def test_an_older_backup_gives_the_agent_and_folder_of_its_last_session(mac, linux):
    folder = dataclasses.replace(mac.memory(), name="potter")
    Talk(mac.user, "last").row("user", "hello", cwd="/Users/nobody/pots").into(folder)
    file = Path(backup.backup(folder, mac.user, NOW).path)
    with tarfile.open(file) as tar:
        assert json.load(tar.extractfile(tar.next())) == {"format": 1, "resident": "potter"}

    restored = linux.restore(file)

    assert linux.settings()["residents"] == {
        "potter": {"agent": "claude", "dir": f"{linux.user}/pots"}
    }
    assert restored.missing[0].setting == "residents.potter.dir"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("/Users/a", "/home/b"),
        ("/Users/a/My Notes", "/home/b/My Notes"),
        ("/Users/a/bin:/bin:/Users/a/go", "/home/b/bin:/bin:/home/b/go"),
        ("--config=/Users/a/x", "--config=/home/b/x"),
        ("/Users/a/.nezuban/key", "/srv/nz/key"),
        ("/Users/ab/x", "/Users/ab/x"),
        ("/Volumes/Users/a/x", "/Volumes/Users/a/x"),
    ],
)
def test_a_path_follows_the_home(monkeypatch, old, new):
    monkeypatch.setenv("HOME", "/home/b")
    manifest = Manifest(2, home="/Users/a/.nezuban", user_home="/Users/a")
    assert Move(manifest, Home(Path("/srv/nz"))).text(old) == new


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        (CONFIG, []),
        ('[alerts]\nntfy = "https://ntfy.example/topic"', ["alerts.ntfy"]),
        ('[alerts]\napprise = ["slack://a/b/c"]', ["alerts.apprise"]),
        ('[alerts]\ncommand = ["curl", "https://hooks.example/T1"]', ["alerts.command"]),
        ('[residents.a]\nenv = { MY_API_KEY = "x", LANG = "C" }', ["residents.a.env.MY_API_KEY"]),
        ('[residents.a]\nenv = { MAX_THINKING_TOKENS = "8000" }', []),
        (f'[residents.a]\ncommand = ["agent", "--key", "{KEY}"]', ["residents.a.command"]),
        ('[engines.a]\nkey_env = "NEZUBAN_A_KEY"\nkey_file = "~/key"', []),
        (f"# old: {KEY}", ["a comment"]),
    ],
)
def test_the_keys_in_a_config_are_named(text, keys):
    assert secret_keys(text) == keys
