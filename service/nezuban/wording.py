"""The words for the rollover's reasons, failures and steps, as tables by their codes."""

from nezuban.texts import translate
from nezuban_supervisor.rollover.events import Failure
from nezuban_supervisor.rollover.state import Phase, Reason

REASONS = {reason: translate(f"reason.{reason}", "en") for reason in Reason}
JAPANESE_REASONS = {reason: translate(f"reason.{reason}", "ja") for reason in Reason}
FAILURES = {failure: translate(f"failure.{failure}", "en") for failure in Failure}
STEPS: dict[Phase, str] = {
    phase: translate(f"step.{phase}", "en") for phase in Phase if phase is not Phase.DONE
}
