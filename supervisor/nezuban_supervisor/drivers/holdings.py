"""What lives in an agent's session alone, and so ends with its process."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from nezuban_supervisor.drivers.rows import table


class Task(Struct, frozen=True, kw_only=True):
    """A prompt that the agent has scheduled for itself. A `durable` one outlives the process."""

    id: str
    cron: str
    prompt: str
    recurring: bool
    durable: bool = False
    next_at: float | None = None
    expires_at: float | None = None


class Todo(Struct, frozen=True):
    """`status` is the agent's own word, such as "in_progress"."""

    text: str
    status: str


class Holdings(Struct, kw_only=True):
    """Each table is keyed by the agent's own ids."""

    tasks: dict[str, Task] = {}
    background: dict[str, str] = {}  # the command, or else a description
    todos: dict[str, Todo] = {}
    folder: str = ""  # where it works now

    def set_todos(self, items: object, text_key: str) -> None:
        """From a tool call that gives the whole list."""
        if isinstance(items, list):
            self.todos = {
                str(number): Todo(str(item.get(text_key, "")), str(item.get("status", "")))
                for number, item in enumerate(map(table, items), 1)
            }

    def censored(self, mask: Callable[[str], str]) -> "Holdings":
        return replace(
            self,
            tasks={key: replace(t, prompt=mask(t.prompt)) for key, t in self.tasks.items()},
            background={key: mask(command) for key, command in self.background.items()},
            todos={key: Todo(mask(todo.text), todo.status) for key, todo in self.todos.items()},
        )
