from nezuban.activity import transitions
from nezuban.state.run import Run


def test_an_agent_that_was_found_running_is_not_called_briefed_until_a_hook_says_so():
    run = Run(marker="m", agent="demo", started_at=0, activity=transitions.adopted())
    assert (run.briefed, run.is_known_briefed) == (True, False)
    run.signals.briefings += 1
    assert run.is_known_briefed
