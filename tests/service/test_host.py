"""Crashes, sleep, lost servers and full disks."""

import json
import os
import signal
import sqlite3
import sys
import time
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

import psutil
import pytest

from nezuban.control.lock import daemon_pid
from nezuban_supervisor.errors import TmuxError
from nezuban_supervisor.tmux.pane import Pane
from nezuban_supervisor.tmux.server import TmuxServer
from tests.support.site import STAND_IN, Site, is_alive, stays, until


def tmux_pid(site):
    return int(site.tmux("display", "-p", "#{pid}"))


def new_agent(site, old_pid):
    until(lambda: site.status()["pid"] not in {None, old_pid}, "a new agent")
    return site.wait_for("idle")


def change_marks(site, **fields):
    with closing(sqlite3.connect(site.home.state)) as database, database:
        (state,) = database.execute("SELECT state FROM marks").fetchone()
        database.execute("UPDATE marks SET state = ?", [json.dumps(json.loads(state) | fields)])


@pytest.fixture(params=["hooks", "pane"])
def talked(site, request):
    (site.configure if request.param == "hooks" else site.configure_pane_only)()
    site.start().talk("the pump needs a washer")
    site.wait_for_turns_end()
    return site


def remembers(site):
    site.talk("what about the pump?")
    site.wait_to_see("I remember")
    return "washer" in site.screen().rpartition("I remember")[2]


def test_a_dead_agent_is_rescued_and_its_draft_kept(talked):
    talked.type("unsent words")
    old = talked.wait_for("draft")

    os.kill(old["pid"], signal.SIGKILL)

    record = talked.ended("crash")
    assert (record["reason"], record["restarted"], record["briefed"]) == ("died", True, True)
    assert "the pump needs a washer" in Path(record["stratum"]).read_text()
    assert talked.status()["tmux"] == old["tmux"]
    talked.wait_to_see("> unsent words")


def test_an_agent_that_dies_in_its_flush_is_rescued(site):
    site.configure()
    site.start().talk("the pump needs a washer")
    site.talk("/slow 300", command=True)
    site.call("roll_over", name="main", order={})

    os.kill(site.wait_for("busy")["pid"], signal.SIGKILL)

    assert site.ended("manual")["reason"] == "died"
    assert remembers(site)


def test_a_death_that_leaves_a_blank_pane_keeps_the_words_of_the_one_before(site):
    once = "[ -e said ] || { : >said; echo no such model; sleep 1; }; exit 1"
    site.configure(command=["sh", "-c", once])

    site.start(wait_for=None)
    assert site.wait_for("backoff")["last_output"] == "no such model"

    site.config["residents"]["main"]["command"] = ["sh", "-c", "exit 1"]
    site.write_config()
    until(lambda: site.status()["last_output"] == "", "another program's silence")


def test_an_agent_that_exits_at_once_all_day_stays_bounded(site):
    site.configure(command=["sh", "-c", "echo start >> starts; echo no such model; exit 1"])
    site.start(wait_for="backoff")

    status = site.wait_for("failed")

    assert "no such model" in status["last_output"]
    assert "no such model" in site.run("status").stdout
    size = site.home.log.stat().st_size
    stays(lambda: (site.work / "starts").read_text().count("start") == 5, 2)
    assert site.home.log.stat().st_size - size < 2000
    assert [notice["kind"] for notice in site.logged("notice")] == ["crash_loop"]
    assert site.strata() == []

    site.stop_daemon()
    change_marks(site, revive_at=time.time())  # an hour on
    site.start(wait_for=None)
    until(lambda: (site.work / "starts").read_text().count("start") == 6)
    site.wait_for("failed")
    assert len(site.logged("notice")) == 1

    del site.config["residents"]["main"]["command"]
    site.write_config()
    site.wait_for("idle")


def test_a_frozen_agent_is_rescued_and_restarted(site):
    site.configure(frozen_after="3s")
    site.start().talk("/slow 900", command=True)
    site.talk("the pump needs a washer", then="busy")

    assert site.ended("frozen")["restarted"]
    until(lambda: site.outcomes() == ["done"], "the turn that carries on")
    assert "nezuban (carry on): Your last session froze" in site.screen()
    site.wait_for("idle")
    assert remembers(site)


def test_a_new_daemon_adopts_the_agent_and_hears_what_it_missed(talked):
    pid = talked.status()["pid"]
    assert talked.stop_daemon() == 0
    assert is_alive(pid)
    talked.type("said with no daemon")
    talked.wait_to_see("> said with no daemon")
    talked.press("Enter")
    talked.wait_to_see("you: said with no daemon\nNoted.")

    talked.start()

    assert talked.status()["pid"] == pid
    os.kill(pid, signal.SIGKILL)
    assert "said with no daemon" in Path(talked.ended("crash")["stratum"]).read_text()


# The real daemon, which kills itself at one point of one rollover.
DYING = """
import os, signal, sys
from nezuban.cli import main
from nezuban.resident import effects, launcher
from nezuban.state.journal import Journal
from nezuban_supervisor.tmux.pane import Pane

when, what = sys.argv[1].split()
owner, name = {
    "before": (Journal, "write"), "after": (Journal, "write"), "key": (Pane, what),
    "call": (launcher if what == "spawn" else effects, what),
}[when]
real = getattr(owner, name)

def dying(*arguments, **options):
    due = os.path.exists("armed") and (owner is not Journal or arguments[1].phase == what)
    if due and when == "before":
        os.kill(os.getpid(), signal.SIGKILL)
    result = real(*arguments, **options)
    if due:
        os.kill(os.getpid(), signal.SIGKILL)
    return result

setattr(owner, name, dying)
sys.argv[1] = "daemon"
main()
"""
STEPS = ["sending", "flushing", "storing", "checking", "stopping", "starting", "briefing"]
INSIDE = ["key paste", "key press", "call store_note", "call stop_and_sweep", "call spawn"]
POINTS = [
    *(f"after {step}" for step in ["waiting", *STEPS]),
    *(f"before {step}" for step in ["flushing", "checking", "starting", "briefing", "done"]),
    *INSIDE,
]
COUNTING = ["sh", "-c", 'echo >> starts; exec "$@"', "sh"]


def kill_daemon_at(site, point, order):
    site.start(command=[sys.executable, "-c", DYING, point]).talk("the pump needs a washer")
    if order.get("force"):
        site.talk("/fail", command=True)
    site.type("unsent")
    site.wait_for("draft")
    (site.work / "armed").touch()
    site.spawn([sys.executable, "-m", "nezuban", "flush-now", *(["--force"] if order else [])])
    assert site.daemon.wait(60) == -signal.SIGKILL
    return site.start(wait_for=None).ended("manual")


@pytest.mark.parametrize("point", POINTS)
def test_a_daemon_killed_at_any_step_makes_one_prompt_and_one_restart(site, point):
    site.configure(command=[*COUNTING, sys.executable, "-m", "nezuban_supervisor.stand_in"])

    record = kill_daemon_at(site, point, {})

    assert (record["outcome"], record["restarted"], record["briefed"]) == ("saved", True, True)
    said = "".join(p.read_text() for p in (site.home.run_of("main") / "stand-in").iterdir())
    assert said.count("nezuban (flush)") == 1
    assert "unsent" not in said
    assert (site.work / "starts").read_text() == "\n\n"
    assert (len(site.strata()), len(site.history())) == (1, 1)
    site.wait_to_see("> unsent\n")


@pytest.mark.parametrize("point", ["after rescuing", "before checking"])
def test_a_daemon_killed_in_a_rescue_writes_one(site, point):
    site.configure()

    record = kill_daemon_at(site, point, {"force": True})

    assert (record["rescued"], record["briefed"], len(site.strata())) == (True, True, 1)


def test_by_the_pane_alone_a_killed_daemon_does_not_ask_twice(site):
    site.configure_pane_only()

    record = kill_daemon_at(site, "before flushing", {})

    assert (record["outcome"], record["prompts"], len(site.strata())) == ("saved", 1, 1)


def test_a_lost_tmux_server_ends_with_a_briefed_resident(talked):
    pid = talked.status()["pid"]

    os.kill(tmux_pid(talked), signal.SIGKILL)

    new_agent(talked, pid)
    assert remembers(talked)


def test_a_reboot_ends_with_a_briefed_resident(talked):
    pid, server = talked.status()["pid"], tmux_pid(talked)
    talked.stop_daemon(signal.SIGKILL)
    for process in (pid, server):
        os.kill(process, signal.SIGKILL)

    talked.start()

    assert talked.history()[0]["rescued"]
    assert remembers(talked)


def test_talk_that_no_daemon_saw_outlives_a_reboot(talked):
    assert talked.json("flush-now", "--no-restart")["outcome"] == "saved"
    pid, server = talked.status()["pid"], tmux_pid(talked)
    talked.stop_daemon(signal.SIGKILL)
    talked.type("said in the dark")
    talked.press("Enter")
    talked.wait_to_see("you: said in the dark\nNoted.")
    for process in (server, pid):
        with suppress(ProcessLookupError):
            os.kill(process, signal.SIGKILL)

    talked.start()

    assert "said in the dark" in Path(talked.history()[0]["stratum"]).read_text()


def test_a_pane_id_that_another_run_now_has_is_neither_read_nor_typed_into(site):
    site.configure()
    server = TmuxServer(site.home.tmux_socket, site.home.tmux_configuration, site.env)
    stale = Pane(server, site.start().status()["tmux"]["pane"], "an-earlier-run")

    assert (stale.paste("for another"), stale.press("x")) == (False, False)

    with pytest.raises(TmuxError, match="its agent is gone"):
        stale.look()
    assert site.status()["state"] == "idle"


def test_a_window_that_a_killed_daemon_left_wide_regains_its_size(site):
    site.configure()
    site.start().tmux("resize-window", "-t", "=main:", "-x", "2000")

    site.talk("hello")

    assert site.tmux("display", "-p", "-t", "=main:", "#{pane_width}") == "120\n"


# At its first start, a box that shows nothing of what is pasted.
DEAF_AT_FIRST = """
[ -e pasted ] && exec "$@"
stty raw -echo; printf '───\\r\\n> \\r\\n───\\r\\nstand-in agent'; exec cat >pasted
"""


def test_a_paste_that_stuck_does_not_delay_the_next_agents_briefing(site):
    site.configure_pane_only(command=["sh", "-c", DEAF_AT_FIRST, "sh", *STAND_IN])
    site.start(wait_for=None)
    until(lambda: (pasted := site.work / "pasted").exists() and pasted.read_text())

    site.kill_agent()

    assert site.ended("crash")["briefed"]


def test_the_daemons_own_allocator_settings_reach_no_agent(site):
    site.configure()

    environment = psutil.Process(site.start().status()["pid"]).environ()

    assert not {"GLIBC_TUNABLES", "NEZUBAN_TUNED"} & environment.keys()
    assert daemon_pid(site.home) == site.daemon.pid


def test_deleted_sockets_come_back_and_the_agent_stays(site):
    site.configure()
    pid = site.start().status()["pid"]

    site.home.tmux_socket.unlink()
    site.home.control_socket.unlink()

    assert site.json("status")["residents"][0]["pid"] == pid
    site.talk("the pump needs a washer")
    assert site.json("flush-now")["outcome"] == "saved"


def test_a_stopped_tmux_server_gets_no_late_keys_and_costs_no_agent(site):
    site.configure()
    site.start().talk("the pump needs a washer")
    pid, server = site.status()["pid"], tmux_pid(site)
    os.kill(server, signal.SIGSTOP)

    record = site.json("flush-now", "--force", "--timeout", "1s", status=3)

    assert (record["reason"], record["restarted"], is_alive(pid)) == ("unknown_screen", False, True)
    assert site.notices() == ["tmux"]
    os.kill(server, signal.SIGCONT)
    site.wait_for("idle")
    assert "nezuban (flush)" not in site.screen()
    assert site.json("flush-now")["outcome"] == "saved"


def test_a_corrupt_state_db_is_set_aside_and_the_residents_run(site):
    site.configure()
    site.start().talk("the pump needs a washer")
    pid = site.status()["pid"]
    site.stop_daemon(signal.SIGKILL)
    for path in site.home.root.glob("state.db*"):
        path.write_bytes(b"not a database" * 500)
    assert "state.db" in site.run("history", status=1).stderr

    site.start()

    assert site.status()["pid"] == pid
    assert "set aside" in site.run("status").stdout
    assert list(site.home.root.glob("state.db.corrupt-*"))
    assert site.json("flush-now")["outcome"] == "saved"


# The real daemon, on which every write fails once the file "full" exists.
FILLING = """
import os, resource, signal, sys, threading, time
from nezuban.cli import main

def fill():
    while True:
        size = 0 if os.path.exists("full") else resource.RLIM_INFINITY
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
        time.sleep(0.02)

threading.Thread(target=fill, daemon=True).start()
sys.argv[1:] = ["daemon"]
main()
"""


def test_on_a_full_disk_the_agent_is_not_killed(site):
    site.configure()
    site.start(command=[sys.executable, "-c", FILLING]).talk("the pump needs a washer")
    pid = site.status()["pid"]
    (site.work / "full").touch()
    until(lambda: site.run("pause", status=None).returncode == 1)

    record = site.json("flush-now", "--force", status=3)

    assert (record["reason"], record["restarted"], is_alive(pid)) == ("storage", False, True)
    assert "disk" in record["error"]
    (site.work / "full").unlink()
    until(lambda: site.run("unpause", status=None).returncode == 0)
    assert site.json("flush-now")["outcome"] == "saved"
    assert remembers(site)


def test_strata_that_cannot_be_written_keep_the_agent_and_its_note(site):
    site.configure()
    site.start().talk("the pump needs a washer")
    site.talk("/slow 1", command=True)
    pid, memory = site.status()["pid"], site.home.memory_of("main")
    site.call("roll_over", name="main", order={"force": True})
    site.wait_for("busy")
    (memory / "strata").rmdir()
    (memory / "strata").touch()

    record = site.ended("manual")

    assert (record["reason"], is_alive(pid)) == ("storage", True)
    (memory / "strata").unlink()
    until(lambda: site.status() and site.strata())
    assert "washer" in site.strata()[0]


def test_downtime_makes_one_catch_up_once_the_person_is_away(site):
    slot = time.strftime("%H:%M", time.gmtime(time.time() - 5 * 3600))
    site.config["timezone"] = "UTC"
    site.configure(schedule=slot, quiet="1h")
    site.start().talk("the pump needs a washer")
    assert site.history() == [], "a new resident has no slot to catch up"
    site.stop_daemon()
    change_marks(site, last_slot=time.time() - 72 * 3600)

    site.start()
    until(lambda: (site.status()["rollover"] or {}).get("waiting_for") == "active")
    site.configure(quiet="1s")

    assert site.ended("catch_up")["outcome"] == "saved"
    site.stop_daemon()
    site.start()
    assert len(site.history()) == 1


# The real daemon, whose wall clock jumps by the hours in a file while its timers stand still.
SLEEPING = """
import pathlib, sys, time
from nezuban.cli import main
from nezuban.daemon import main as daemon

class Slept:
    monotonic, sleep = time.monotonic, time.sleep
    time = lambda: time.time() + 3600 * int(pathlib.Path("hours").read_text() or 0)

daemon.time, daemon.PATROL = Slept, 0.5
sys.argv[1:] = ["daemon"]
main()
"""


def test_the_patrol_notices_a_slot_that_was_slept_through(site):
    (site.work / "hours").write_text("0")
    site.config["timezone"] = "UTC"
    site.configure(schedule=time.strftime("%H:%M", time.gmtime(time.time() + 2 * 3600)))
    site.start(command=[sys.executable, "-c", SLEEPING]).talk("the pump needs a washer")

    (site.work / "hours").write_text("72")

    until(site.strata)  # asking for the status would wake the keeper
    assert site.ended("catch_up")["briefed"]
    assert len(site.history()) == 1


def test_a_turn_that_was_slept_through_is_not_frozen(site):
    (site.work / "hours").write_text("0")
    site.configure()
    site.start(command=[sys.executable, "-c", SLEEPING]).talk("/slow 300", command=True)
    site.talk("think hard", then="busy")

    (site.work / "hours").write_text("7")

    stays(lambda: site.status()["rollover"] is None, 2)


def test_a_clock_that_was_set_back_costs_no_rescue_and_no_night(site):
    (site.work / "hours").write_text("9000")
    site.configure(schedule="04:00", quiet="1h")
    site.start(command=[sys.executable, "-c", SLEEPING])

    (site.work / "hours").write_text("0")
    site.talk("the pump needs a washer")

    slot = datetime.fromisoformat(site.status()["next_rollover"])
    assert slot.timestamp() - time.time() < 26 * 3600
    site.kill_agent()
    until(site.strata)
    assert "Person" in site.strata()[0]


def test_a_bare_path_and_no_locale_and_an_odd_home_work_in_japanese(tmp_path):
    site = Site(tmp_path, home="寝ず番 50% $HOME's")
    site.env = {key: site.env[key] for key in ("HOME", "PATH", "NEZUBAN_HOME")}
    site.config["language"] = "ja"
    site.configure("番人")
    with closing(site):
        site.start().run("send", "番人", "鍋の蓋を直す")

        record = site.json("flush-now")

        assert (record["outcome"], record["briefed"]) == ("saved", True)
        assert "鍋の蓋を直す" in site.strata("番人")[0]
        assert "鍋の蓋を直す" in site.run("briefing").stdout


def test_a_home_too_deep_for_a_socket_works(tmp_path):
    site = Site(tmp_path, home="deep/" * 25 + "nz")
    site.configure()
    with closing(site):
        assert site.start().json("flush-now")["briefed"]


def test_our_own_variables_stay_out_of_the_agents_environment(site):
    site.env |= {"NEZUBAN_ENGINE_KEY": "ours", "WATCHDOG_PID": "1", "THEIRS": "kept"}
    site.configure(env={"QUOTED": "it's $HOME; `id`"})

    environment = psutil.Process(site.start().status()["pid"]).environ()

    assert not {"NEZUBAN_ENGINE_KEY", "WATCHDOG_PID"} & environment.keys()
    assert (environment["THEIRS"], environment["QUOTED"]) == ("kept", "it's $HOME; `id`")
    assert (environment["NEZUBAN_HOME"], environment["NEZUBAN_RESIDENT"]) == (
        str(site.home.root),
        "main",
    )
