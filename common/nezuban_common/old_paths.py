"""Keeps a package's released names importable after they have moved.

A package lists its moves in one table:

    "old.module": "new.module"              every name of the module
    "old.module:name": "new.module"         one name
    "old.module:name": "new.module:other"   one name, renamed
    "old.package": ""                       a package that is gone, whose modules are listed
"""

import sys
from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType


def keep_old_paths(moved: Mapping[str, str]) -> None:
    sys.meta_path.insert(0, _Finder(moved))


class _Finder:
    """Gives each module in the table a `__getattr__`, and makes up those that are gone."""

    def __init__(self, moved: Mapping[str, str]) -> None:
        self._moved = moved
        self._modules = {old.partition(":")[0] for old in moved}

    def find_spec(
        self, name: str, path: Sequence[str] | None, _target: object = None
    ) -> ModuleSpec | None:
        if name not in self._modules:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.origin is None:  # a folder of stale bytecode has no origin
            spec = ModuleSpec(name, None, is_package=True)
        spec.loader = _Loader(name, spec.origin or "", self._moved)
        return spec


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, moved: Mapping[str, str]) -> None:
        super().__init__(name, path)
        self._moved = moved

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = ModuleType(spec.name)
        vars(module)["__getattr__"] = partial(_look_up, self._moved, spec.name)
        return module

    def exec_module(self, module: ModuleType) -> None:
        if self.path:
            super().exec_module(module)


def _look_up(moved: Mapping[str, str], module: str, name: str) -> object:
    target = moved.get(f"{module}:{name}") or moved.get(module)
    if not target or name.startswith("__"):
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    new_module, _, new_name = target.partition(":")
    return getattr(import_module(new_module), new_name or name)
