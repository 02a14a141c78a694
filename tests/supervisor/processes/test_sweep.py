import os
import secrets
import signal
import subprocess
import sys

import psutil
import pytest

from nezuban_supervisor.errors import SupervisorError
from nezuban_supervisor.polling import poll
from nezuban_supervisor.processes.identity import ProcessId
from nezuban_supervisor.processes.sweep import RUN_VARIABLE, stop_and_sweep
from tests.support.macos import system_error

# Each writes its pid to the file of its name, and ignores HUP and TERM.
CHILDREN = {
    "plain": "sh child.sh plain &",
    "orphan": "(nohup sh child.sh orphan &)",
    "own_session": "(python3 -c 'import os; os.setsid(); os.execlp(*\"sh sh child.sh own_session\".split())' &)",  # noqa: E501
    "no_environment": "(env -i /bin/sh child.sh no_environment &)",
}
CHILD = "trap '' HUP TERM\necho $$ > $1\nexec sleep 1$((${#1} + 200))\n"


@pytest.fixture
def launch(tmp_path):
    started = []
    (tmp_path / "child.sh").write_text(CHILD)

    def run(script, names=()):
        marker = secrets.token_hex(8)
        env = {"PATH": "/usr/bin:/bin", RUN_VARIABLE: marker}
        agent = subprocess.Popen(
            ["sh", "-c", f"{script}\nexec sleep 300"], cwd=tmp_path, env=env, start_new_session=True
        )
        files = [tmp_path / name for name in names]
        assert poll(lambda: all(f.exists() and f.read_text() for f in files), 30)
        found = [ProcessId.of(agent.pid), *(ProcessId.of(int(f.read_text())) for f in files)]
        started.append((agent, found))
        return marker, *found

    yield run
    for agent, found in started:
        for process in found:
            process.signal(signal.SIGKILL)
        agent.wait()


def sweep(agent, marker, **options):
    return stop_and_sweep(
        agent, marker, **{"protected": [], "spare": [], "just_seen": True, **options}
    )


@pytest.mark.parametrize("crashed", [False, True])
def test_every_kind_of_leftover_is_ended_and_named(launch, crashed):
    _, bystander = launch("")
    marker, agent, *children = launch("\n".join(CHILDREN.values()), CHILDREN)
    if crashed:
        agent.signal(signal.SIGKILL)
        assert poll(lambda: not agent.is_alive(), 10)

    swept = sweep(agent, marker)

    assert not any(process.is_alive() for process in (agent, *children))
    assert {int(label.split("(")[1][:-1]) for label in swept.ended} == {c.pid for c in children}
    assert bystander.is_alive()


def test_spared_protected_and_other_residents_processes_live_on(launch):
    script = f"sh child.sh a &\nsh child.sh bb &\n{RUN_VARIABLE}=other sh child.sh ccc &"
    marker, agent, spared, server, other = launch(script, ["a", "bb", "ccc"])

    swept = sweep(agent, marker, spare=["sleep 1201"], protected=[server.pid])

    assert [process.is_alive() for process in (agent, spared, server, other)] == [
        False, True, True, True,
    ]  # fmt: skip
    assert (swept.ended, swept.spared) == ((), (f"sleep ({spared.pid})",))


def test_a_reused_pid_is_not_the_agent(launch):
    _, stranger, child = launch(CHILDREN["plain"], ["plain"])
    long_dead = ProcessId(stranger.pid, started="before the reboot")

    assert sweep(long_dead, secrets.token_hex(8)).ended == ()
    assert stranger.is_alive()
    assert child.is_alive()


def test_a_suspended_agent_is_ended_too(launch):
    marker, agent = launch("")
    os.kill(agent.pid, signal.SIGSTOP)
    assert poll(agent.is_suspended, 10)

    sweep(agent, marker)

    assert not agent.is_alive()


@pytest.mark.parametrize("error", [None, system_error(), OSError(0, "Undefined error")])
def test_on_macos_no_unreadable_process_ends_the_sweep(mac, launch, tmp_path, error):
    (tmp_path / "a-name-of-over-15-letters").symlink_to("/bin/sleep")  # name() reads cmdline()
    kinds = {name: CHILDREN[name] for name in ("plain", "orphan", "no_environment")}
    script = "\n".join([*kinds.values(), "./a-name-of-over-15-letters 300 & echo $! > long"])
    _, bystander = launch("")
    marker, agent, *children = launch(script, [*kinds, "long"])
    mac.faults = {(None, "environ"): error, (None, "cmdline"): error}
    mac.boot_shift = lambda: 3

    swept = sweep(agent, marker)

    assert not any(process.is_alive() for process in (agent, *children))
    assert len(swept.ended) == len(children)
    assert bystander.is_alive()


def test_on_macos_another_runs_process_and_its_children_live_on(mac, launch):
    program = (
        "import os, subprocess; open('a', 'w').write(str(os.getpid())); "
        "subprocess.run(['sh', 'child.sh', 'bb'])"
    )
    script = f'{RUN_VARIABLE}=other "{sys.executable}" -c "{program}" &'
    marker, agent, other, its_child = launch(script, ["a", "bb"])
    mac.faults[other.pid, "environ"] = [system_error(), OSError(0, "Undefined error")]

    assert sweep(agent, marker).ended == ()
    assert [process.is_alive() for process in (agent, other, its_child)] == [False, True, True]


def test_a_process_that_may_be_one_to_spare_is_spared_and_named(mac, launch):
    marker, agent, unread, plain = launch("sh child.sh a &\nsh child.sh bb &", ["a", "bb"])
    mac.faults[unread.pid, "cmdline"] = system_error()

    swept = sweep(agent, marker, spare=["node *server.js"])

    assert (unread.is_alive(), plain.is_alive()) == (True, False)
    assert [label.split()[-1] for label in swept.spared] == [f"({unread.pid})"]


def test_an_agent_with_a_shifted_identity_is_swept_with_its_descendants(mac, launch):
    marker, agent, child = launch(CHILDREN["plain"], ["plain"])
    shifted = ProcessId(agent.pid, f"{float(agent.started) + 2:.3f}")

    sweep(shifted, marker, just_seen=False)

    assert (agent.is_alive(), child.is_alive()) == (False, False)


def test_a_passing_failure_to_list_processes_is_waited_out(launch, monkeypatch):
    marker, agent, child = launch(CHILDREN["plain"], ["plain"])
    errors, pids = [OSError(12, "Cannot allocate memory")] * 5, psutil.pids

    def listing():
        if errors:
            raise errors.pop()
        return pids()

    monkeypatch.setattr(psutil, "pids", listing)

    sweep(agent, marker)

    assert (agent.is_alive(), child.is_alive()) == (False, False)


def test_an_agent_that_cannot_be_read_is_not_reported_as_ended(mac, launch):
    marker, agent = launch("")
    mac.faults[agent.pid, "status"] = system_error()

    with pytest.raises(SupervisorError, match="cannot be read"):
        sweep(agent, marker)

    mac.faults.clear()
    assert agent.is_alive()
