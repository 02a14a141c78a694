"""Reads a unit as its manager would, and renders the reference units."""

import plistlib
import re
import shlex

from nezuban.units.managers import MANAGERS
from nezuban.units.plan import Plan, Role


def _words(value):
    assert "%" not in value.replace("%%", ""), "a specifier would be expanded"
    return shlex.split(value.replace("%%", "%"))


def read_unit(manager, text):
    """The unit's command, and its whole environment."""
    if manager == "launchd":
        job = plistlib.loads(text.encode())
        return job["ProgramArguments"], job["EnvironmentVariables"]
    [line] = re.findall(r"^ExecStart=(.*)", text, re.MULTILINE)
    assert "$" not in line.replace("$$", ""), "a variable would be expanded"
    settings = re.findall(r"^Environment=(.*)", text, re.MULTILINE)
    variables = dict(word.split("=", 1) for value in settings for word in _words(value))
    return _words(line.replace("$$", "$")), variables


def reference_units(kind):
    """File name and text, for a user called "you" with the default home."""
    home, tools, language = {
        "launchd": ("/Users/you", "/opt/homebrew/bin", "en_US.UTF-8"),
        "systemd": ("/home/you", "/usr/local/bin", "C.UTF-8"),
    }[kind]
    plan = Plan(
        name="nezuban",
        user="you",
        program=(f"{home}/.local/bin/nezuban",),
        logs=f"{home}/.nezuban/logs",
        environment={
            "NEZUBAN_HOME": f"{home}/.nezuban",
            "HOME": home,
            "PATH": f"{home}/.local/bin:{tools}:/usr/bin:/bin",
            "LANG": language,
        },
    )
    manager = MANAGERS[kind](plan.name)
    return {manager.path(role).name: manager.render(plan, role) for role in Role}
