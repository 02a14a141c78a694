"""Reads and checks config.toml."""

import re

from msgspec.structs import replace

from nezuban.config.model import COMPANION, NO_AGENT, NO_ENGINE, Config, ResidentConfig
from nezuban.config.strata import outside_strata
from nezuban.config.values import read_table
from nezuban.config.zones import find_zone
from nezuban.errors import UsageError
from nezuban.home import Home
from nezuban_common.toml_reader import SettingError, TomlSyntaxError, parse_toml, suggestion
from nezuban_memory.engines.settings import EngineSettings
from nezuban_memory.files import read_text

_LEAST_BRIEFING = 2000
_NAME = re.compile(r"\w[\w-]{0,31}")
_ENGINE_NAME = re.compile(r"\w[\w.-]*")
_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)
# An engine's fault lies in the key whose good value ends it. Each has that value and a code.
_ENGINE_FIXES = {
    "model": ("any", "required"),
    "url": ("http://localhost", "engine_address"),
    "context": (10**12, "engine_room"),
    "timeout": (1, "no_time"),
}


def load_config(home: Home, *, thorough: bool = True) -> Config:
    """A home with no config has no residents.

    Without `thorough`, agents and schedules go unchecked, which keeps memory commands quick.
    """
    text = read_text(home.config) if home.config.exists() else ""
    try:
        return parse_config(home, text, thorough=thorough)
    except UsageError as error:
        error.coded("config_file", detail=str(error))  # the fault is in no form's field
        raise


def parse_config(home: Home, text: str, *, thorough: bool = True) -> Config:
    try:
        config = read_table(Config, parse_toml(text, fix="Mend that line"))
        residents = {name: _tidied(name, table) for name, table in config.residents.items()}
        config = replace(config, residents=residents)
        if len({name.casefold() for name in residents}) < len(residents):
            raise SettingError("two residents' names differ only in case. Rename one.")
        if config.timezone:
            find_zone(config.timezone)
        _check_engines(config)
        if thorough:
            for name, resident in residents.items():
                outside_strata(home, config, name)
                _check_agent(home, f"residents.{name}", resident)
    except TomlSyntaxError as error:
        raise UsageError(f"cannot read {home.config}: {error}") from error
    except RecursionError as error:  # a dotted key of many parts parses, but cannot be quoted
        raise UsageError(
            f"cannot read {home.config}: its brackets are nested too deeply. Take them out."
        ) from error
    except ValueError as error:
        raise UsageError(f"cannot use {home.config}: {error}") from error
    return config


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise SettingError(
            f'"{name}" cannot be a resident\'s name. '
            "Use up to 32 letters, digits, hyphens and underscores."
        ).coded("resident_name", field="name")


def _tidied(name: str, resident: ResidentConfig) -> ResidentConfig:
    check_name(name)
    schedule = "off" if resident.schedule == "false" else resident.schedule
    resident = replace(resident, agent=resident.agent.strip().lower(), schedule=schedule)
    if resident.briefing_limit < _LEAST_BRIEFING:
        raise SettingError(
            f"residents.{name}.briefing_limit: {resident.briefing_limit} characters hold no "
            f"briefing. Write at least {_LEAST_BRIEFING}."
        )
    for key in resident.env:
        if not _VARIABLE.fullmatch(key):
            raise SettingError(
                f'residents.{name}.env: "{key}" cannot name a variable. Use letters, digits and _.'
            )
    return resident


def check_engine(name: str, engine: EngineSettings) -> None:
    if not (fault := engine.fault()):
        return
    error = SettingError(f"[engines.{name}] {fault}")
    for key, (good, code) in _ENGINE_FIXES.items():
        is_used = key != "url" or not engine.is_program
        if is_used and replace(engine, **{key: good}).fault() != fault:
            raise error.coded(code, field=key)
    raise error


def _check_engines(config: Config) -> None:
    for name, engine in config.engines.items():
        if name == NO_ENGINE or not _ENGINE_NAME.fullmatch(name):
            raise SettingError(
                f'"{name}" cannot name an engine. Use one word, other than "off".'
            ).coded("engine_name", field="name")
        check_engine(name, engine)
    if not config.distill.merge:
        raise SettingError(
            'distill.merge cannot be 0. Write a length of time, such as "6h".'
        ).coded("no_time", field="merge")
    for purpose in ("chat", "distill", "summaries"):
        choices = {f"{purpose}.engine": getattr(config, purpose).engine} | {
            f"residents.{name}.{purpose}_engine": getattr(resident, f"{purpose}_engine")
            for name, resident in config.residents.items()
        }
        for where, names in choices.items():
            wrong = [name for name in names if name not in config.engines]
            if wrong and names != (NO_ENGINE,):
                hint = f"Add an [engines.{wrong[0]}] table."
                if config.engines:
                    hint = suggestion(wrong[0], config.engines)
                raise SettingError(f'{where}: there is no engine "{wrong[0]}". {hint}')


def _check_agent(home: Home, where: str, resident: ResidentConfig) -> None:
    from nezuban_supervisor.drivers.registry import load_kit
    from nezuban_supervisor.errors import BadSettingError
    from nezuban_supervisor.schedule import parse_schedule
    from nezuban_supervisor.screen.rules import known_agents

    agents = [*known_agents(home.agents), COMPANION, NO_AGENT]
    if resident.agent not in agents:
        hint = suggestion(resident.agent, agents)
        raise SettingError(f'{where}.agent: "{resident.agent}" is not an agent. {hint}')
    try:
        parse_schedule(resident.schedule)
        if not resident.has_pane:
            return
        driver = load_kit(
            resident.agent, folder=home.agents, rules=resident.rules, inline=resident.screen
        ).driver
    except BadSettingError as error:
        raise SettingError(f"{where}: {error}") from error
    faults = {
        'lacks "dir". Add the folder in which the agent is to run.': resident.dir is None,
        'lacks "command". Add the program to run.': not (resident.command or driver.traits.command),
        f'has reset = "clear", which {resident.agent} cannot do. Use "restart".': (
            resident.reset == "clear" and not driver.traits.clear
        ),
        "has remote_control, which only Claude Code offers. Take it out.": (
            resident.remote_control and not driver.has_remote_control
        ),
    }
    for fault, found in faults.items():
        if found:
            raise SettingError(f"[{where}] {fault}")
