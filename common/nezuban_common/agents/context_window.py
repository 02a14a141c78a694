"""Guesses the size of a context window, in tokens, where the agent has not reported it."""

from nezuban_common.agents.description import Agent

DEFAULT_WINDOW = 200_000
_LARGE_WINDOW = 1_000_000


def window_of_model(agent: Agent, model: str) -> int | None:
    """The window that the agent gives a model of that family, if it is known."""
    return dict(agent.model_windows).get(model.partition("-")[0])


def usual_window(agent: Agent, tokens: int) -> int | None:
    """The least of the agent's usual windows that holds the tokens, if one does."""
    return min((size for size in agent.usual_windows if size >= tokens), default=None)


def assumed_window(tokens: int) -> int:
    """A window for any agent, where a context limit needs one."""
    return DEFAULT_WINDOW if tokens <= DEFAULT_WINDOW else _LARGE_WINDOW
