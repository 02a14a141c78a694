"""Prepares a scratch HOME in which real Claude Code talks only to a stub."""

import json
from pathlib import Path

from tests.support.programs import bare_env

DUMMY_KEY = "sk-ant-stub-" + "0" * 32


def claude_env(home: Path, work: Path, stub_url: str, *, trusted=True) -> dict[str, str]:
    """Writes `.claude.json`, and returns the whole of the agent's environment."""
    home.mkdir(parents=True, exist_ok=True)
    settings = {
        "hasCompletedOnboarding": True,
        # Else 2.0 tries to clone a plugin marketplace at each start.
        "officialMarketplaceAutoInstallAttempted": True,
        "officialMarketplaceAutoInstalled": True,
        "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]], "rejected": []},
        "projects": {str(work.resolve()): {"hasTrustDialogAccepted": True}} if trusted else {},
    }
    (home / ".claude.json").write_text(json.dumps(settings), encoding="utf-8")
    return {
        **bare_env(home),
        "ANTHROPIC_BASE_URL": stub_url,
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
        "DISABLE_AUTOUPDATER": "1",
        "npm_config_offline": "true",  # it runs `npm view` for its newest version all the same
    }
