"""Checks that our flags and hooks reach a resident's agent, by its settings and by its run."""

from collections.abc import Iterator

from nezuban.checkup.findings import Level, Remark
from nezuban.state.run import Run, RunFile
from nezuban_common.agents.known import describe_agent
from nezuban_supervisor.drivers.base import Driver, Placement
from nezuban_supervisor.errors import BadSettingError
from nezuban_supervisor.processes import facts


def check_wiring(driver: Driver, place: Placement, agent: str) -> Iterator[Remark]:
    try:
        driver.check(place)
    except BadSettingError as error:
        yield Level.FAULT, str(error)
        return
    restart = f"Then run `nezuban flush-now {place.name} --force`."
    if cause := driver.hook_fault(place):
        yield Level.FAULT, f"Without nezuban's hooks its talk is not archived. {cause} {restart}"
        return
    run = RunFile(place.run_folder / "run.json").read()
    if run and run.agent == agent and (fault := _fault_of(run, place)):
        yield Level.FAULT, f"{fault} {restart}"


def _fault_of(run: Run, place: Placement) -> str | None:
    process = run.inner or run.process
    if process is None or not process.is_alive():
        return None
    scripts = 'If `command` is a script or a function, it must pass its arguments on with "$@".'
    if run.lost_arguments:
        return f"The running agent did not get nezuban's flags or variables. {scripts}"
    if run.is_unwired:
        return (
            "No hook of nezuban's has fired in the running agent, so its talk is not archived. "
            f"{scripts} It must add no --settings, --bare or --safe-mode of its own."
        )
    agent = describe_agent(run.agent)
    theirs = facts.environment_of(process.pid) or {}
    variable = agent.folder_variable or ""
    if theirs.get(variable) and agent.home_folder(theirs) != agent.home_folder(place.environment):
        return (
            f"The running agent has {variable}={theirs[variable]}, but nezuban looks for its "
            f"settings in {agent.home_folder(place.environment)}. Set {variable} in the "
            "resident's `env` in config.toml."
        )
    return None
