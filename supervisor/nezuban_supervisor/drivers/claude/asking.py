"""Reads what Claude Code's PermissionRequest event asks for."""

from nezuban_supervisor.drivers.asks import Ask, AskKind
from nezuban_supervisor.drivers.rows import Row, table, tables


def asks_of(event: Row) -> list[Ask]:
    """Nothing for a tool whose dialog is best read from the screen."""
    given = table(event.get("tool_input"))
    path = str(given.get("file_path", ""))
    match event.get("tool_name"):
        case "Bash":
            command, reason = str(given.get("command", "")), str(given.get("description", ""))
            return [Ask(kind=AskKind.COMMAND, text=command, cue="Bash command", reason=reason)]
        case "Edit":
            edit = str(given.get("old_string", "")), str(given.get("new_string", ""))
            everywhere = given.get("replace_all") is True
            return [Ask(kind=AskKind.EDIT, text=path, edit=edit, everywhere=everywhere)]
        case "Write":
            return [Ask(kind=AskKind.EDIT, text=path, content=str(given.get("content", "")))]
        case "ExitPlanMode" if given.get("plan"):
            return [
                Ask(kind=AskKind.PLAN, text=str(given["plan"]), cue="Would you like to proceed")
            ]
        case "AskUserQuestion":
            questions = (str(each.get("question", "")) for each in tables(given.get("questions")))
            return [Ask(kind=AskKind.QUESTION, text=text) for text in questions]
    return []
