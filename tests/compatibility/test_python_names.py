"""Every public Python name of 0.1.0 can still be imported, and called as it was."""

import importlib
import json
from pathlib import Path

import pytest

from tests.compatibility.python_names import find, parameters

RECORDED = json.loads((Path(__file__).parent / "python-names-0.1.0.json").read_text())


def by_position(names):
    return [name.rstrip("=") for name in names if name[0] not in ":*"]


def takes_old_calls(old, new):
    optional = {name.strip(":="): name.endswith("=") for name in new}
    was_required = {name.strip(":") for name in old if not name.endswith("=")}
    return (
        by_position(new)[: len(by_position(old))] == by_position(old)
        and all(name.strip(":=") in optional for name in old)
        and all(optional[name] or name in was_required or name[0] == "*" for name in optional)
    )


def fault_of(name, old):
    try:
        new = parameters(find(name))
    except (ImportError, AttributeError) as error:
        return str(error)
    if old is not None and (new is None or not takes_old_calls(old, new)):
        return f"took {old}, and takes {new}"
    return None


def test_no_name_is_gone_and_no_call_is_broken():
    faults = {name: fault_of(name, old) for name, old in RECORDED.items()}

    assert not (broken := [f"{n}: {fault}" for n, fault in faults.items() if fault]), "\n".join(
        broken
    )


@pytest.mark.parametrize(
    ("new", "takes"),
    [
        (["a", "b=", ":c"], True),
        (["a=", "b=", "d=", ":c", ":e="], True),
        (["a", "b", ":c"], False),
        (["b=", "a=", ":c"], False),
        (["a", ":b=", ":c"], False),
        (["a", "b="], False),
        (["a", "b=", ":c", ":d"], False),
    ],
)
def test_the_check_tells_an_added_parameter_from_a_changed_one(new, takes):
    assert takes_old_calls(["a", "b=", ":c"], new) is takes


def test_an_old_path_gives_the_same_object_and_invents_none():
    old = importlib.import_module("nezuban.daemon.lock")

    assert old.daemon_pid is find("nezuban.control.lock:daemon_pid")
    assert not hasattr(old, "no_such_name")
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("nezuban.knowing.no_such_module")
