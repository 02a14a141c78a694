from nezuban.activity import transitions
from nezuban.state.run import Run


def test_an_agent_that_was_found_running_is_not_called_briefed_until_a_hook_says_so():
    run = Run(marker="m", agent="demo", started_at=0, activity=transitions.adopted())
    assert (run.briefed, run.is_known_briefed) == (True, False)
    run.signals.briefings += 1
    assert run.is_known_briefed


def test_it_is_called_briefed_once_its_session_was_cleared_and_the_briefing_typed():
    run = Run(marker="m", agent="codex", started_at=0, activity=transitions.adopted())
    run.cleared_by = "tonight"
    run.apply(transitions.cleared_session)
    assert not run.is_known_briefed
    run.apply(transitions.typed_briefing)
    assert run.is_known_briefed
