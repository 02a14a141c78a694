"""Ending an agent and every process that it left, and no other."""

import fnmatch
import os
import signal
from collections.abc import Callable, Collection, Iterable, Iterator

import psutil
from msgspec import Struct
from msgspec.structs import replace

from nezuban_supervisor.errors import SupervisorError
from nezuban_supervisor.polling import poll
from nezuban_supervisor.processes import facts
from nezuban_supervisor.processes.commands import command_of, is_wrapper
from nezuban_supervisor.processes.identity import ProcessId, is_in_use

RUN_VARIABLE = "NEZUBAN_RUN"
AGENT_GRACE = 5.0
LEFTOVER_GRACE = 0.5
_LISTING_PATIENCE = 2.0
_ROUNDS = 5  # a leftover may fork while it is being ended


class Swept(Struct, frozen=True):
    """The processes, as "name (pid)", that outlived the agent."""

    ended: tuple[str, ...]
    spared: tuple[str, ...]


class Work(Struct, frozen=True):
    """A command that the agent started, and that still ran."""

    process: ProcessId
    command: str


class _Entry(Struct, frozen=True):
    identity: ProcessId
    parent: int
    session: int
    marker: str | None
    name: str | None


def stop_and_sweep(  # noqa: PLR0913 - all but two are keywords
    agent: ProcessId | None,
    marker: str,
    *,
    protected: Collection[int],
    spare: Collection[str],
    just_seen: bool,
    on_found: Callable[[list[Work]], object] = lambda _: None,
) -> Swept:
    """End the agent, then its descendants, its session and whatever carries its run's marker.

    `protected` pids (the tmux server) and this process are never touched, nor reached
    through. `spare` holds glob patterns for a process's name or command line; what a spared
    process started is spared with it, and so is one whose command line cannot be read to tell.
    `just_seen` says that the agent lived a moment ago. `on_found` hears of its work beforehand.
    """
    untouchable = {os.getpid(), *protected}
    known: set[ProcessId] = set()
    if agent is not None and agent.is_alive():
        if (found := agent.find()) is None and agent.is_alive():
            raise SupervisorError(
                f"cannot end the agent: its process ({agent.pid}) cannot be read. Try again."
            )
        family = _family(_census(marker), {found or agent}, marker, untouchable)
        known = set(family)
        # Those in its own session are its helpers, such as MCP servers, unless they outlive it.
        on_found(_work_among([entry for entry in family.values() if entry.session != agent.pid]))
        _end([agent], AGENT_GRACE)
    elif not _has_left_a_trace(agent, marker):
        return Swept((), ())
    ended: dict[ProcessId, str] = {}
    for _ in range(_ROUNDS):
        census = _census(marker)
        if agent is not None and not is_in_use(agent.pid):
            # A session's id is not reused while it has members, but once it had none it may be.
            members = [entry for entry in census if entry.session == agent.pid]
            if just_seen or any(e.marker == marker or e.identity in known for e in members):
                known.update(entry.identity for entry in members)
        left = _family(census, known, marker, untouchable)
        on_found(_work_among(left.values()))
        chosen = {key for key, entry in left.items() if _matches(entry, spare)}
        spared = _family(census, chosen, None, untouchable) if chosen else {}
        doomed = {key: _label(entry) for key, entry in left.items() if key not in spared}
        if not doomed:
            return Swept(tuple(ended.values()), tuple(map(_label, spared.values())))
        ended.update(doomed)
        known.update(left)
        _end(doomed, LEFTOVER_GRACE)
    names = ", ".join(doomed.values())
    raise SupervisorError(f"cannot end what the agent left: {names}. End them by hand.")


def _work_among(entries: Collection[_Entry]) -> list[Work]:
    """The topmost of each tree, below any shells that only wrap it."""
    pids, parents = {e.identity.pid for e in entries}, {e.parent for e in entries}
    telling = pids - {pid for pid in pids & parents if is_wrapper(pid)}
    parent_of = {entry.identity.pid: entry.parent for entry in entries}

    def ancestors(pid: int) -> Iterator[int]:
        for _ in entries:  # a census is not one instant, so it may show a loop
            yield (pid := parent_of.get(pid, 0))

    return [
        Work(entry.identity, command_of(entry.identity.pid))
        for entry in sorted(entries, key=lambda entry: entry.identity.pid)
        if entry.identity.pid in telling and telling.isdisjoint(ancestors(entry.identity.pid))
    ]


def _has_left_a_trace(agent: ProcessId | None, marker: str) -> bool:
    """A dead agent's leftovers are found by these two facts, at a quarter of a census's cost."""
    return any(
        (agent is not None and _session_of(pid) == agent.pid) or _marker_of(pid) == marker
        for pid in _all_pids()
    )


def _all_pids() -> list[int]:
    pids = poll(lambda: facts.read_fact(psutil.pids), _LISTING_PATIENCE)
    if not pids:
        raise SupervisorError("cannot list the machine's processes. Try again.")
    return pids


def _session_of(pid: int) -> int:
    return facts.read_fact(lambda: os.getsid(pid)) or 0


def _marker_of(pid: int) -> str | None:
    return (facts.environment_of(pid) or {}).get(RUN_VARIABLE)


def _census(marker: str) -> list[_Entry]:
    entries = {pid: entry for pid in _all_pids() if (entry := _entry(pid))}
    return [
        replace(entry, marker=entry.marker or _other_run_above(entry, entries, marker))
        for entry in entries.values()
    ]


def _entry(pid: int) -> _Entry | None:
    identity = ProcessId.of(pid)
    # Another user's process could not be signalled anyway.
    owner = facts.read_fact(lambda: psutil.Process(pid).uids().effective)
    if identity is None or owner != os.geteuid():
        return None
    return _Entry(
        identity,
        parent=facts.parent_of(pid) or 0,
        session=_session_of(pid),
        marker=_marker_of(pid),
        name=facts.name_of(pid),
    )


def _other_run_above(entry: _Entry, entries: dict[int, _Entry], marker: str) -> str | None:
    """The marker of the nearest ancestor in its session that shows one, unless that is ours.

    Apple's own programs show no environment, and those of another run must not pass for ours.
    """
    for _ in entries:  # pids that were reused during the census could make a cycle
        parent = entries.get(entry.parent)
        if entry.marker is not None or parent is None or parent.session != entry.session:
            break
        entry = parent
    return None if entry.marker == marker else entry.marker


def _family(
    census: list[_Entry], roots: set[ProcessId], marker: str | None, untouchable: set[int]
) -> dict[ProcessId, _Entry]:
    """The roots and the marker's bearers, with their descendants."""
    children: dict[int, list[_Entry]] = {}
    for entry in census:
        children.setdefault(entry.parent, []).append(entry)
    pending = [e for e in census if e.identity in roots or (marker and e.marker == marker)]
    found: dict[ProcessId, _Entry] = {}
    while pending:
        entry = pending.pop()
        # A daemon or tmux server of ours bears the marker "none"; other residents, their own.
        foreign = marker is not None and entry.marker not in {None, marker}
        if entry.identity not in found and entry.identity.pid not in untouchable and not foreign:
            found[entry.identity] = entry
            pending.extend(children.get(entry.identity.pid, ()))
    return found


def _matches(entry: _Entry, patterns: Collection[str]) -> bool:
    if not patterns:
        return False
    words = facts.command_line_of(entry.identity.pid)
    if words is None and entry.identity.is_alive():
        return True
    texts = [entry.name or "", " ".join(words or ())]
    return any(fnmatch.fnmatchcase(text, pattern) for text in texts for pattern in patterns)


def _label(entry: _Entry) -> str:
    return f"{entry.name or 'unnamed'} ({entry.identity.pid})"


def _end(processes: Iterable[ProcessId], grace: float) -> None:
    targets = list(processes)
    for numbers in ((signal.SIGTERM, signal.SIGCONT), (signal.SIGKILL,)):
        for target in targets:
            for number in numbers:
                target.signal(number)
        if poll(lambda: not any(target.is_alive() for target in targets), grace, every=0.01):
            return
