"""Separates an agent's own command from a shell or launcher around it, and joins them again.

A driver reads and extends the agent's own command. Flags that were simply appended to
`bash -lc "claude"` would go to the shell, which drops them.
"""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from nezuban_supervisor.drivers.shell_text import SimpleCommand, Word, simple_commands

SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "fish"})
PACKAGE_RUNNERS = frozenset({"npx", "npm", "pnpx", "pnpm", "bunx", "yarn"})
# Each runs the rest of its command line.
_LAUNCHERS = PACKAGE_RUNNERS | {"env", "direnv", "mise", "asdf", "volta", "caffeinate", "nice"}
_LEADING = frozenset({"exec", "command", "time", "if", "then", "else", "do", "and", "or", "{"})
# What people put before or after the agent.
_NO_AGENT = SHELLS | {
    *(".", "source", "cd", "export", "unset", "eval", "set", "ulimit", "umask", "[", "test"),
    *("$SHELL", "echo", "printf", "clear", "sleep", "read", "wait", "exit", "true", "false", ":"),
    *("fi", "done", "end", "}"),
}
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_ARGUMENTS = re.compile(r"\$\{?(?:[@*0-9]|argv\b)")
_ALL_ARGUMENTS = re.compile(r'"?\$(?:[@*]|\{[@*]\}|argv)"?')
_PLACEHOLDER = re.compile(r"\{(?:briefing\w*|inbox|session)\}")


@dataclass(frozen=True, kw_only=True)
class Wrapper:
    """What stands around the agent's own command. The default is nothing."""

    before: tuple[str, ...] = ()
    around: tuple[str, str] | None = None  # in a shell's string, the text on either side
    after: tuple[str, ...] = ()
    # The person's words as they wrote them in that string, so that the shell still expands them.
    spellings: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)  # those that it is seen to set
    fault: str = ""  # why our flags cannot be put in

    def wrap(self, command: Sequence[str]) -> tuple[str, ...]:
        if self.around is None:
            return (*self.before, *command)
        words = " ".join(self.spellings.get(word) or self._quoted(word) for word in command)
        return (*self.before, words.join(self.around), *self.after)

    def _quoted(self, word: str) -> str:
        if "\\" in word and "fish" in map(_name, self.before):  # its quotes have escapes
            return "'" + re.sub(r"['\\]", r"\\\g<0>", word) + "'"
        return shlex.quote(word)


def unwrap(
    command: Sequence[str], program: str, environment: Mapping[str, str]
) -> tuple[Wrapper, tuple[str, ...]]:
    """The wrapper, and the agent's own command. `program` is the agent's usual one."""
    agent = _agent_in(command, program)
    at = _shell_string_in(command[:agent])
    if not program or any(map(_PLACEHOLDER.search, command)):  # the person has placed our words
        return Wrapper(), tuple(command)
    if at is not None:
        wrapper, own = _unwrap_string(command, at, program, environment)
    else:
        start = agent if agent and _name(command[0]) in _LAUNCHERS else 0
        wrapper, own = Wrapper(before=tuple(command[:start])), tuple(command[start:])
    return replace(wrapper, variables={**_assigned(wrapper.before), **wrapper.variables}), own


def is_named(word: str, program: str) -> bool:
    """Whether the word is the program, a path to it or its package."""
    return bool(re.fullmatch(rf"{re.escape(_name(program))}(-code|-cli)?(@.+|\.js)?", _name(word)))


def _name(word: str) -> str:
    return PurePath(word).name


def _agent_in(words: Sequence[str], program: str) -> int | None:
    string = _shell_string_in(words)
    plain = (at for at, word in enumerate(words) if at != string and "=" not in word)
    return next((at for at in plain if is_named(words[at], program)), None)


def _assigned(words: Sequence[str]) -> dict[str, str]:
    return {match[1]: match[2] for match in map(_ASSIGNMENT.fullmatch, words) if match}


def _shell_string_in(command: Sequence[str]) -> int | None:
    """Where the string of `SHELL -c STRING` stands."""
    shell = next((at for at, word in enumerate(command) if _name(word) in SHELLS), len(command))
    takes_string = False
    for at in range(shell + 1, len(command)):
        if command[at].startswith(("-", "+")):
            takes_string |= bool(re.fullmatch(r"-[a-zA-Z]*c[a-zA-Z]*|--command", command[at]))
        elif not re.fullmatch(r"[-+][a-z]*[oO]|--rcfile|--init-file", command[at - 1]):
            return at if takes_string else None
    return None


def _unwrap_string(
    command: Sequence[str], at: int, program: str, environment: Mapping[str, str]
) -> tuple[Wrapper, tuple[str, ...]]:
    before, text, after = tuple(command[:at]), command[at], tuple(command[at + 1 :])
    commands = list(simple_commands(text))
    found = _agents_words(commands, program, environment)
    index, words = found or (0, ())
    fault = _fault(commands, index, program, environment) if found else ""
    passing = [word for word in words[1:] if _ALL_ARGUMENTS.fullmatch(word.text)]
    has_zero = "fish" not in map(_name, before)  # else the first argument is not $0
    uses = len(_ARGUMENTS.findall(re.sub(r"'[^']*'", "", text)))  # not awk's '{print $1}'
    if uses and (uses > len(passing) or fault or re.search(r"\bset --|\bshift\b", text)):
        # It handles its arguments itself, so ours follow them.
        if not has_zero or (not after and re.search(r"\$\{?0", text)):
            return Wrapper(), tuple(command)
        return Wrapper(before=(*before, text)), after or (_name(before[0]),)
    if fault or not found:
        return Wrapper(fault=fault), tuple(command)
    own: list[str] = []
    for word in words:
        own += after[has_zero:] if word in passing else [word.value(environment)]
    earlier = [w for c in commands[:index] if c.words[0].text == "export" for w in c.words]
    earlier += [word for word in commands[index].words if word.start < words[0].start]
    wrapper = Wrapper(
        before=before,
        around=(text[: words[0].start], text[words[-1].end :]),
        after=after[:has_zero],
        spellings={word.value(environment): word.text for word in words},
        variables=_assigned([word.value(environment) for word in earlier]),
    )
    return wrapper, tuple(own)


def _run_by(command: SimpleCommand) -> tuple[Word, ...]:
    """Its words from the program on."""
    words = command.words
    while words and (words[0].text in _LEADING or _ASSIGNMENT.fullmatch(words[0].text)):
        words = words[1:]
    return words


def _named_words(
    command: SimpleCommand, program: str, environment: Mapping[str, str]
) -> tuple[Word, ...]:
    """Its words from the agent on, if it runs the agent by name."""
    words = _run_by(command)
    values = [word.value(environment) for word in words]
    at = _agent_in(values, program)
    is_launched = at and (_name(values[0]) in _LAUNCHERS or values[at - 1] == "--")
    return words[at:] if at == 0 or is_launched else ()


def _agents_words(
    commands: Sequence[SimpleCommand], program: str, environment: Mapping[str, str]
) -> tuple[int, tuple[Word, ...]] | None:
    """The last command that names the agent, or else a lone command or a closing script."""
    for at, command in reversed(list(enumerate(commands))):
        if words := _named_words(command, program, environment):
            return at, words
    others = [
        (at, words)
        for at, words in enumerate(map(_run_by, commands))
        if words and (_runs_script(words) or not _is_no_agent(words[0].text.strip('"')))
    ]
    # Any other guess could give our flags, and the paths in them, to a command such as rm.
    return others[-1] if len(others) == 1 or (others and _runs_script(others[-1][1])) else None


def _is_no_agent(word: str) -> bool:
    return word in _NO_AGENT or _name(word) in _NO_AGENT


def _runs_script(words: Sequence[Word]) -> bool:
    first = words[0].text.strip('"')
    if _name(first) in SHELLS:
        return len(words) > 1 and not words[1].text.startswith("-")
    return first.startswith(("./", "~/", "$HOME/")) or first.endswith(".sh")


def _fault(
    commands: Sequence[SimpleCommand], index: int, program: str, environment: Mapping[str, str]
) -> str:
    command, firsts = commands[index], [c.words[0].text for c in commands[: index + 1]]
    is_alternative = command.before == "||" or firsts[-1] in {"else", "or"}
    if firsts.count("do") > firsts.count("done"):
        return "runs the agent in a loop, and nezuban must be the one that restarts it"
    if is_alternative and any(_named_words(c, program, environment) for c in commands[:index]):
        return "runs the agent in more than one way"
    redirected = any(not redirection.startswith("2") for redirection in command.redirections)
    if redirected or "|" in {command.before, command.after} or command.after == "&":
        return "takes the terminal away from the agent"
    return ""
