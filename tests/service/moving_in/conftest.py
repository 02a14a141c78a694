import json
from contextlib import ExitStack

import pytest

from tests.service.conftest import AGENTS
from tests.service.moving_in.own_tmux import OwnTmux
from tests.support.programs import program


@pytest.fixture
def own_tmux(site):
    with OwnTmux(site) as server:
        yield server


@pytest.fixture
def installed(site):
    """Puts a real agent on the person's PATH, logged in to a stub, and returns that stub."""
    with ExitStack() as stack:

        def install(agent):
            pinned, stub_type, make_env = AGENTS[agent]
            stub = stack.enter_context(stub_type())
            path = f"{program(pinned).parent}:{site.env['PATH']}"
            site.env |= make_env(site.user_home, site.work, stub.url) | {"PATH": path}
            if agent == "gemini":
                folders = json.dumps({str(site.home.root): "TRUST_FOLDER"})
                (site.user_home / ".gemini" / "trustedFolders.json").write_text(folders)
            return stub

        yield install
