import json
from contextlib import ExitStack

import pytest

from tests.support.claude import claude_env
from tests.support.programs import program
from tests.support.site import Site
from tests.support.stubs.anthropic import AnthropicStub
from tests.support.stubs.gemini import GeminiStub
from tests.support.stubs.homes import codex_env, gemini_env, opencode_env
from tests.support.stubs.openai import OpenAIStub

AGENTS = {
    "claude": ("claude-2.1.358", AnthropicStub, claude_env),
    "claude-2.0": ("claude-2.0.76", AnthropicStub, claude_env),
    "codex": ("codex-0.177.3", OpenAIStub, codex_env),
    "gemini": ("gemini-0.72.0", GeminiStub, gemini_env),
    "opencode": ("opencode-1.19.5", GeminiStub, opencode_env),
}


@pytest.fixture
def site(tmp_path):
    made = Site(tmp_path)
    yield made
    made.close()


@pytest.fixture
def api():
    with AnthropicStub() as stub:
        yield stub


@pytest.fixture
def claude(site, api):
    """Starts real Claude Code as the resident "main", against the stub."""

    def start(
        version="2.1.358", *, mode="default", flags=(), trusted=True, wait_for="idle", **settings
    ):
        env = claude_env(site.user_home, site.work, api.url, trusted=trusted)
        env |= settings.pop("env", {})
        site.configure(
            **{
                "agent": "claude",
                "command": [str(program(f"claude-{version}")), "--permission-mode", mode, *flags],
                "env": env,
                **settings,
            }
        )
        return site.start(wait_for=wait_for)

    return start


@pytest.fixture
def house(site):
    """Configures a real agent as the resident "main", and returns its stub. Nothing runs yet."""
    with ExitStack() as stack:

        def house(agent, *flags, trusted=True, **settings):
            pinned, stub_type, make_env = AGENTS[agent]
            stub = stack.enter_context(stub_type())
            env = make_env(
                site.user_home, site.work, stub.url, **({} if trusted else {"trusted": False})
            )
            if agent == "gemini" and trusted:
                folders = json.dumps({str(site.home.root): "TRUST_FOLDER"})
                (site.user_home / ".gemini" / "trustedFolders.json").write_text(folders)
            command = [str(program(pinned)), *flags]
            site.configure(agent=agent.removesuffix("-2.0"), command=command, env=env, **settings)
            return stub

        yield house
