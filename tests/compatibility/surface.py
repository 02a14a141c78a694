"""Everything by which a program can address nezuban, as a flat list of names."""

import inspect
import typing

import click
import msgspec

from nezuban.cli.group import nezuban
from nezuban.config.model import Config
from nezuban.console.areas import load_areas
from nezuban.mcp_server.server import TOOLS


def _commands(command, path):
    yield f"command {path}"
    for parameter in command.params:
        if isinstance(parameter, click.Option):
            yield from (f"option {path} {flag}" for flag in parameter.opts)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from _commands(command.get_command(context, name), f"{path} {name}")


def _settings(kind, path):
    if inspect.isclass(kind) and issubclass(kind, msgspec.Struct):
        for field in msgspec.structs.fields(kind):
            yield f"setting {path}{field.name}"
            yield from _settings(field.type, f"{path}{field.name}.")
    for inner in typing.get_args(kind):
        yield from _settings(inner, path)


def surface():
    names = [*_commands(nezuban, "nezuban"), *_settings(Config, "")]
    for area in load_areas():
        names += [f"route {method} {path}" for method, path, _ in area.routes]
    for tool in TOOLS:
        arguments = list(inspect.signature(tool).parameters)[1:]
        names += [f"tool {tool.__name__} {argument}" for argument in arguments]
    return sorted(set(names))
