"""One fresh real agent, under a daemon and tmux server of its own, with a stub for its model."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.messages import furnish
from tests.support.claude import claude_env
from tests.support.programs import program
from tests.support.site import Site, until
from tests.support.stubs.anthropic import AnthropicStub
from tests.support.stubs.gemini import GeminiStub
from tests.support.stubs.homes import codex_env, gemini_env
from tests.support.stubs.openai import OpenAIStub
from tests.support.stubs.server import Stub

_ASKING = ("--permission-mode", "default")
AGENTS = {  # driver, pinned program, flags, stub, environment
    "claude": ("claude", "claude-2.1.358", _ASKING, AnthropicStub, claude_env),
    "claude-2.0": ("claude", "claude-2.0.76", _ASKING, AnthropicStub, claude_env),
    "codex": ("codex", "codex-0.177.3", (), OpenAIStub, codex_env),
    "gemini": ("gemini", "gemini-0.72.0", (), GeminiStub, gemini_env),
}


@contextmanager
def stage(agent: str, tmux: Path | None = None) -> Iterator[tuple[Site, Stub]]:
    """Yields once the resident "main" is briefed and idle."""
    driver, pinned, flags, stub_type, make_env = AGENTS[agent]
    with (
        tempfile.TemporaryDirectory(prefix="delivery-", ignore_cleanup_errors=True) as root,
        stub_type() as stub,
        closing(Site(Path(root))) as site,
    ):
        furnish(site.work)
        env = make_env(site.user_home, site.work, stub.url)
        if tmux:
            (folder := site.root / "bin").mkdir()
            (folder / "tmux").symlink_to(tmux.resolve())
            env["PATH"] = site.env["PATH"] = f"{folder}{os.pathsep}{site.env['PATH']}"
        if driver == "gemini":
            trusted = json.dumps({str(site.home.root): "TRUST_FOLDER"})
            (site.user_home / ".gemini" / "trustedFolders.json").write_text(trusted)
        site.configure(agent=driver, command=[str(program(pinned)), *flags], env=env)
        site.start()
        until(lambda: (s := site.status())["briefed"] and s["state"] == "idle", "the briefing")
        yield site, stub
