"""Follows Claude Code's scheduled tasks, background commands and todo list.

A Stop event lists the first two. A turn that is cut short has none, so the tool calls are read too.
"""

from msgspec.structs import replace

from nezuban_supervisor.drivers.holdings import Holdings, Task, Todo
from nezuban_supervisor.drivers.rows import Row, table, tables

_LIFETIME = 30 * 86400.0  # of a recurring task, where Claude Code did not say
# Claude Code swaps these for instructions of its own, which its /loop skill also gives.
_STAND_FOR = {
    "<<autonomous-loop>>": "Do one round of /loop with no prompt. Schedule nothing: this recurs.",
    "<<loop.md>>": "Do one round of the tasks in loop.md. Schedule nothing: this recurs.",
    "<<autonomous-loop-dynamic>>": "/loop",
    "<<loop.md-dynamic>>": "/loop",
}


def hear_stop(held: Holdings, event: Row, at: float) -> None:
    held.background = {
        str(each.get("id")): str(each.get("command") or each.get("description") or "")
        for each in tables(event.get("background_tasks"))
    }
    if "session_crons" in event:
        listed = [_listed_task(held, each, at) for each in tables(event["session_crons"])]
        durable = [task for task in held.tasks.values() if task.durable]
        held.tasks = {task.id: task for task in (*durable, *listed)}


def _listed_task(held: Holdings, listed: Row, at: float) -> Task:
    """A long prompt is cut in the list, so one that is known already stays."""
    identifier, recurring = str(listed.get("id")), bool(listed.get("recurring"))
    task = held.tasks.get(identifier) or Task(
        id=identifier,
        cron=str(listed.get("schedule")),
        prompt=_plain(listed.get("prompt")),
        recurring=recurring,
        expires_at=at + _LIFETIME if recurring else None,
    )
    return replace(task, next_at=_seconds(listed.get("next_fire_at")))


def hear_tick(held: Holdings, row: Row) -> None:
    task = held.tasks.get(str(row.get("scheduledTaskId")))
    if task and task.recurring:
        held.tasks[task.id] = replace(task, next_at=None)  # until a Stop event gives the next
    elif task:
        del held.tasks[task.id]


def hear_result(held: Holdings, name: str, given: Row, result: Row, at: float) -> None:
    """A call of the tool `name` has succeeded."""
    match name:
        case "CronCreate" if "id" in result:
            recurring = bool(result.get("recurring"))
            lifetime = _seconds(result.get("maxAgeMs")) or _LIFETIME
            held.tasks[str(result["id"])] = Task(
                id=str(result["id"]),
                cron=str(given.get("cron")),
                prompt=_plain(given.get("prompt")),
                recurring=recurring,
                durable=bool(result.get("durable")),
                next_at=_seconds(result.get("nextFireAt")),
                expires_at=at + lifetime if recurring else None,
            )
        case "CronDelete":
            held.tasks.pop(str(given.get("id")), None)
        case "TodoWrite":
            held.set_todos(given.get("todos"), "content")
        case "TaskCreate" if created := table(result.get("task")):
            held.todos[str(created.get("id"))] = Todo(str(created.get("subject")), "pending")
        case "TaskUpdate" if todo := held.todos.get(key := str(given.get("taskId"))):
            text, status = given.get("subject") or todo.text, given.get("status") or todo.status
            held.todos[key] = Todo(str(text), str(status))


def _plain(prompt: object) -> str:
    return _STAND_FOR.get(str(prompt).strip(), str(prompt))


def _seconds(milliseconds: object) -> float | None:
    return milliseconds / 1000 if isinstance(milliseconds, int | float) else None
