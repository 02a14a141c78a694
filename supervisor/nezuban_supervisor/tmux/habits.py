"""The person's prefix, key mode and mouse setting, and their use on our server."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from nezuban_supervisor.tmux.config_reader import Command, read_commands, split_flags
from nezuban_supervisor.tmux.server import TmuxServer

_NONE = "None"
_KEY = re.compile(
    r"(?i)((?:[CMS]-|\^(?=.))*)([!-~¡-\U0010ffff]|F[1-9]|F1[0-2]|Space|BSpace|B?Tab|Enter|Escape"
    r"|Home|End|Insert|IC|Delete|DC|[NP]Page|Page(?:Up|Down)|Pg(?:Up|Dn)|Up|Down|Left|Right)"
)
_MODIFIERS = {"C-": "Ctrl-", "M-": "Alt-", "S-": "Shift-"}
_SWITCH = {"on": "on", "yes": "on", "1": "on", "off": "off", "no": "off", "0": "off"}
_SETTERS = frozenset({"set", "set-option", "setw", "set-window-option"})
_SPARE_PREFIXES = ("C-b", "C-a", "C-q")
# The keys are options' values, so that tmux reads no format into them.
_STATUS = "detach: #{?#{==:#{client_pid},#{@nested_client}},#{@nested_detach},#{@detach}} "


@dataclass(frozen=True, kw_only=True)
class Habits:
    """Values of tmux options. `passing` is the key that sends the prefix on, after the prefix."""

    prefix: str
    prefix2: str
    mode_keys: str
    status_keys: str
    mouse: str
    passing: str | None

    def detach_keys(self, *, nested: bool) -> str:
        """`nested` is for a client inside a tmux that has these habits too, and sees keys first."""
        keys = [self.prefix]
        if nested:
            keys = [self.prefix, self.passing] if self.passing else [self._spare_prefix]
        return " ".join([*map(_spoken, keys), "d"])

    @property
    def _spare_prefix(self) -> str:
        return next(key for key in _SPARE_PREFIXES if key not in {self.prefix, self.prefix2})

    def apply(self, server: TmuxServer, *, nested_client: int | None = None) -> None:
        """Set them on our server. `nested_client` is the pid of one that is inside another tmux."""
        habits = self
        options = {"@detach": self.detach_keys(nested=False).replace("#", "##")}
        if nested_client:
            options["@nested_client"] = str(nested_client)
            options["@nested_detach"] = self.detach_keys(nested=True).replace("#", "##")
        if not self.passing and (nested_client or _has_nested_client(server)):
            habits = replace(self, prefix2=self._spare_prefix)
        old = server.run("show", "-gv", "prefix", ";", "show", "-gv", "prefix2").split()
        # The prefix is first: if tmux refuses it, nothing has changed, and the status line is true.
        options = {
            "prefix": habits.prefix,
            "prefix2": habits.prefix2,
            "mode-keys": habits.mode_keys,
            "status-keys": habits.status_keys,
            "mouse": habits.mouse,
            "status-right": _STATUS,
            **options,
        }
        commands = [["set", "-g", name, value] for name, value in options.items()]
        commands += [["unbind", "--", key] for key in old if key != _NONE]
        if habits.prefix2 != _NONE:
            commands.append(["bind", "--", habits.prefix2, "send-prefix", "-2"])
        for key in filter(None, (habits.prefix, habits.passing)):
            commands.append(["bind", "--", key, "send-prefix"])
        commands.append(["bind", "d", "detach-client"])
        words = [word for command in commands for word in (*map(_escaped, command), ";")]
        server.run(*words[:-1])


def read_habits(environment: Mapping[str, str]) -> Habits:
    """What their config sets. The rest is as in tmux, except that the mouse is on."""
    editor = Path(environment.get("VISUAL") or environment.get("EDITOR") or "").name
    keys = "vi" if "vi" in editor else "emacs"
    usual = {"prefix": "C-b", "prefix2": _NONE, "mode-keys": keys, "status-keys": keys}
    options = {**usual, "mouse": "on"}
    passing = ["C-b"]
    for command in read_commands(environment):
        if command[0] in _SETTERS:
            options |= _setting(command, {**usual, "mouse": "off"})
        elif command[0] in {"bind", "bind-key", "unbind", "unbind-key"}:
            passing = _after_binding(command, passing)
    prefixes = [key for key in (options["prefix"], options["prefix2"]) if key != _NONE]
    prefix, prefix2, *_ = *dict.fromkeys(prefixes or ["C-b"]), _NONE  # there must be a way out
    if options["prefix"] == _NONE:
        passing = []
    elif prefix != "C-b":  # the tmux-sensible plugin then unbinds C-b
        passing = [key for key in passing if key != "C-b"]
    return Habits(
        prefix=prefix,
        prefix2=prefix2,
        mode_keys=options["mode-keys"],
        status_keys=options["status-keys"],
        mouse=options["mouse"],
        passing=prefix if prefix in passing else next(reversed(passing), None),
    )


def _has_nested_client(server: TmuxServer) -> bool:
    pid = server.run("show", "-gqv", "@nested_client").strip()
    return bool(pid) and pid in server.run("list-clients", "-F", "#{client_pid}").split()


def _setting(command: Command, defaults: Mapping[str, str]) -> dict[str, str]:
    """Empty for another option, or for a value that tmux would refuse."""
    flags, words = split_flags(command, "t")
    name, value, *_ = *words, "", ""
    if name not in defaults or "g" not in flags:
        return {}
    if "u" in flags:
        valid: str | None = defaults[name]
    elif name == "mouse":
        valid = _SWITCH.get(value.lower() or "on")
    elif name.startswith("prefix"):
        valid = _NONE if value.lower() == "none" else _key(value)
    else:
        valid = value if value in {"vi", "emacs"} else None
    return {name: valid} if valid else {}


def _after_binding(command: Command, passing: list[str]) -> list[str]:
    """The keys of the prefix table that are bound to send-prefix, after this command."""
    flags, words = split_flags(command, "TN")
    if "n" in flags or ("T" in flags and "prefix" not in command):
        return passing
    if "a" in flags:
        return []
    key = _key(words[0]) if words else None
    others = [other for other in passing if other != key]
    sends = " ".join(words[1:]).strip() == "send-prefix"
    return [*others, key] if key and sends else others


def _key(name: str) -> str | None:
    """One spelling for each key: ^A and c-a are C-a."""
    if not (match := _KEY.fullmatch(name)):
        return None
    held, key = match[1].upper().replace("^", "C-"), match[2]
    key = key.capitalize() if len(key) > 1 else key.lower() if "C-" in held else key
    return "".join(modifier for modifier in _MODIFIERS if modifier in held) + key


def _spoken(key: str) -> str:
    key = key[:-1] + key[-1].upper() if re.fullmatch(r"C-(.-)*.", key) else key
    return re.sub(r"[CMS]-(?=.)", lambda match: _MODIFIERS[match[0]], key)


def _escaped(word: str) -> str:
    """A semicolon at the end of an argument would end the command."""
    return f"{word[:-1]}\\;" if word.endswith(";") else word
