"""The units as text: the references, systemd's own verifier, and plist round trips."""

import os
import plistlib
import shutil
import subprocess
from pathlib import Path

import pytest

from nezuban.units.managers import MANAGERS
from nezuban.units.plan import Plan, Role
from tests.service.units.reading import read_unit, reference_units

ODD = ["plain", "寝ず 番 100% %h", "$HOME ${USER}", 'it\'s "so" \\n; <a&b> {x}']
both_managers = pytest.mark.parametrize("kind", MANAGERS)


def odd_plan(folder):
    folder.mkdir()
    program = folder / "nezuban"
    program.touch(0o700)
    variables = {"NEZUBAN_HOME": str(folder), "PATH": f"{folder}:/bin"}
    return Plan(name="nezuban", program=(str(program),), logs=str(folder), environment=variables)


@both_managers
def test_the_reference_units_are_what_the_installer_writes(kind):
    folder = Path(__file__).parents[3] / kind
    stored = {path.name: path.read_text(encoding="utf-8") for path in folder.iterdir()}

    assert stored == reference_units(kind)


@pytest.mark.parametrize("name", ODD)
def test_systemds_verifier_accepts_the_units(tmp_path, name):
    if not shutil.which("systemd-analyze"):
        expected = os.environ.get("CI") and shutil.which("apt-get")
        (pytest.fail if expected else pytest.skip)("systemd-analyze is not installed")
    plan, manager = odd_plan(tmp_path / name), MANAGERS["systemd"]("nezuban")
    files = {role: tmp_path / manager.path(role).name for role in Role}
    for role, path in files.items():
        path.write_text(manager.render(plan, role), encoding="utf-8")

    def verify(**more):
        return subprocess.run(
            ["systemd-analyze", "--user", "verify", "--recursive-errors=no", *files.values()],
            env={"HOME": tmp_path, "XDG_RUNTIME_DIR": tmp_path, "PATH": os.defpath, **more},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )

    done = verify()
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
    dump = verify(SYSTEMD_LOG_LEVEL="debug").stdout
    assert f"Environment: NEZUBAN_HOME={tmp_path / name}\n" in dump


@both_managers
@pytest.mark.parametrize("name", ODD)
def test_paths_stay_text(tmp_path, kind, name):
    plan = odd_plan(tmp_path / name)

    command, variables = read_unit(kind, MANAGERS[kind]("nezuban").render(plan, Role.DAEMON))

    assert command[-2:] == [str(tmp_path / name / "nezuban"), "daemon"]
    user = {"USER": plan.user} if kind == "launchd" else {}  # systemd sets it by itself
    assert variables == {**plan.environment, "NEZUBAN_TMUX_MANAGED": "1", **user}


@pytest.mark.parametrize("role", Role)
def test_a_plist_survives_a_round_trip(tmp_path, role):
    text = MANAGERS["launchd"]("nezuban").render(odd_plan(tmp_path / " ".join(ODD)), role)

    binary = plistlib.dumps(plistlib.loads(text.encode()), fmt=plistlib.FMT_BINARY, sort_keys=False)

    assert plistlib.dumps(plistlib.loads(binary), sort_keys=False).decode() == text


@both_managers
def test_two_homes_share_no_unit(site, kind):
    def names(home):
        printed = site.json("service", "print", "--manager", kind, env={"NEZUBAN_HOME": home})
        return [Path(unit["path"]).stem for unit in printed["units"]]

    default, one, other = names(""), names("~/a/nz"), names("~/b/nz")

    assert [name.removeprefix("local.") for name in default] == ["nezuban-tmux", "nezuban"]
    assert len({*default, *one, *other}) == 6
    assert list(site.user_home.iterdir()) == []


def test_a_unit_records_the_path_and_no_secret(site):
    shell = {"PATH": f"/my/tools:.:{site.env['PATH']}", "ANTHROPIC_API_KEY": "dummy", "LANG": "C"}

    text = site.run("service", "print", "--manager=systemd", "--unit=daemon", env=shell).stdout

    command, variables = read_unit("systemd", text)
    assert Path(command[0]).is_absolute()
    assert variables["PATH"] == f"/my/tools:{site.env['PATH']}"
    assert variables["LANG"].endswith("UTF-8")
    assert "dummy" not in text


def test_a_newline_cannot_add_a_line_to_a_unit(site):
    done = site.run("service", "print", env={"NEZUBAN_HOME": "~/a\nExecStartPre=x"}, status=2)

    assert "NEZUBAN_HOME" in done.stderr
    assert done.stdout == ""
