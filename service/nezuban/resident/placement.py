"""Works out where and how a resident's agent runs, from its settings."""

import sys
from pathlib import Path

from nezuban.allowance import allowance_of
from nezuban.config.model import Config, ResidentConfig
from nezuban.home import HOME_VARIABLE, RESIDENT_VARIABLE, Home, own_command
from nezuban.memory import memory_folder
from nezuban.state.briefing_files import BriefingFiles
from nezuban.tmux_host import shared_environment
from nezuban_common.agents.known import describe_agent
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.marks import is_automatic, is_ours
from nezuban_supervisor.drivers.base import Placement
from nezuban_supervisor.drivers.registry import Kit, load_kit
from nezuban_supervisor.drivers.wrapper import unwrap

# What the agent may run on its own memory unasked. A proposal is nothing until a person approves.
_HARMLESS_VERBS = (
    *("recall", "detail", "search"),
    *("strata list", "strata show", "strata collate"),
    *("carry list", "carry propose", "preferences list", "profile show"),
    *("memory list", "memory show", "memory propose"),
    *("routine list", "routine history", "routine remove"),
)
_PROMPT_HOOK = (sys.executable, "-I", "-S", str(Path(__file__).parents[1] / "prompt_hook.py"))


def prepare(home: Home, config: Config, name: str) -> tuple[Kit, Placement]:
    """The driver and placement that the resident's next start would have."""
    settings = config.residents[name]
    kit = load_kit(settings.agent, folder=home.agents, rules=settings.rules, inline=settings.screen)
    return kit, _placement(home, settings, memory_folder(home, config, name), kit)


def _placement(home: Home, settings: ResidentConfig, folder: MemoryFolder, kit: Kit) -> Placement:
    name, run_folder = folder.name, home.run_of(folder.name)
    program, *arguments = settings.command or kit.driver.traits.command
    if program.startswith("~/"):
        program = str(Path(program).expanduser())
    environment = {
        **shared_environment(),
        **settings.env,
        HOME_VARIABLE: str(home.root),
        RESIDENT_VARIABLE: name,
    }
    environment["PATH"] += f":{run_folder / 'bin'}"  # holds `nezuban` alone
    wrapper, command = unwrap((program, *arguments), kit.driver.program, environment)
    # A driver must read the settings that the agent will read.
    variable = describe_agent(settings.agent).folder_variable or ""
    if (moved := wrapper.variables.get(variable)) and not {"$", "`"} & set(moved):
        environment[variable] = moved
    files, parts = BriefingFiles(run_folder), allowance_of(settings, kit.driver).parts
    return Placement(
        name=name,
        folder=settings.dir or home.root,
        command=command,
        wrapper=wrapper,
        environment=environment,
        inbox=folder.inbox,
        run_folder=run_folder,
        wake=run_folder / "wake",
        briefing_file=files.whole,
        briefing_command=(*own_command(), "briefing-part", name, str(parts)),
        briefing_parts=tuple(map(files.part, range(1, parts + 1))),
        allowed_commands=tuple(map(folder.command_line, _HARMLESS_VERBS)),
        background=(home.control_socket, (*_PROMPT_HOOK, str(home.control_socket), name)),
        mcp_command=(*own_command(), "mcp", "-r", name) if settings.mcp else None,
        is_ours=is_ours,
        is_routine=is_automatic,
    )
