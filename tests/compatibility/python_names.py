"""The public Python names of an installed release, with the parameters of each.

Run it with that release's interpreter, and it prints them as JSON.
"""

import ast
import importlib
import inspect
import json
import sys
from pathlib import Path

PACKAGES = ("nezuban", "nezuban_memory", "nezuban_supervisor")
_MARKS = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**", "KEYWORD_ONLY": ":"}


def parameters(thing):
    """`:name` is keyword-only and `name=` is optional. None if it cannot be called."""
    if not (callable(thing) and (inspect.isroutine(thing) or inspect.isclass(thing))):
        return None
    try:
        signature = inspect.signature(thing)
    except ValueError:
        return None
    return [
        _MARKS.get(each.kind.name, "") + each.name + "=" * (each.default is not each.empty)
        for each in signature.parameters.values()
        if not each.name.startswith("_")
    ]


def find(name):
    """`name` is `module:thing` or `module:Class.member`."""
    module, _, path = name.partition(":")
    thing = importlib.import_module(module)
    for part in path.split("."):
        thing = getattr(thing, part)
    return thing


def _defined(body):
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name, node
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            for target in (part for whole in targets for part in getattr(whole, "elts", [whole])):
                if isinstance(target, ast.Name) and len(target.id) > 1:
                    yield target.id, node


def _public_names(module, path):
    for name, node in _defined(ast.parse(path.read_text(encoding="utf-8")).body):
        if not name.startswith("_"):
            yield f"{module}:{name}"
            for member, inner in _defined(node.body if isinstance(node, ast.ClassDef) else []):
                if not member.startswith("_") and not isinstance(inner, ast.AnnAssign):
                    yield f"{module}:{name}.{member}"


def python_names():
    names = []
    for package in PACKAGES:
        folder = Path(importlib.import_module(package).__file__).parent
        for path in sorted(folder.rglob("*.py")):
            parts = path.relative_to(folder.parent).with_suffix("").parts
            if parts[-1] != "__main__":
                names += _public_names(".".join(parts).removesuffix(".__init__"), path)
    return {name: parameters(find(name)) for name in names}


if __name__ == "__main__":
    rows = (f"{json.dumps(name)}: {json.dumps(found)}" for name, found in python_names().items())
    sys.stdout.write("{\n" + ",\n".join(rows) + "\n}\n")
