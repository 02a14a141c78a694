"""Scratch HOMEs in which Codex, Gemini CLI and opencode talk only to a stub.

Each function writes the agent's settings and returns the whole of its environment.
"""

import json
from pathlib import Path

from tests.support.programs import bare_env

DUMMY_KEY = "stub-key"
CODEX_CONFIG = """\
model_provider = "stub"
check_for_update_on_startup = false
sandbox_workspace_write.exclude_slash_tmp = true  # else every test's files would be writable

[model_providers.stub]
name = "stub"
base_url = "{url}/v1"
env_key = "STUB_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[analytics]
enabled = false

[feedback]
enabled = false

[features]
daemon_updates = false
plugins = false
apps = false
"""


def codex_env(home: Path, work: Path, stub_url: str, *, trusted=True) -> dict[str, str]:
    config = CODEX_CONFIG.format(url=stub_url)
    if trusted:
        folder = json.dumps(str(work.resolve()), ensure_ascii=False)
        config += f'\n[projects.{folder}]\ntrust_level = "trusted"\n'
    _write(home / ".codex" / "config.toml", config)
    return {**bare_env(home), "STUB_API_KEY": DUMMY_KEY}


def gemini_env(home: Path, _work: Path, stub_url: str, *, trusted=True) -> dict[str, str]:
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "telemetry": {"enabled": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    _write(home / ".gemini" / "settings.json", json.dumps(settings))
    return {
        **bare_env(home),
        **({"GEMINI_CLI_TRUST_WORKSPACE": "true"} if trusted else {}),
        "TMPDIR": str(home),  # it leaves a report there for each API error
        "GEMINI_API_KEY": DUMMY_KEY,
        "GOOGLE_GEMINI_BASE_URL": stub_url,
    }


def opencode_env(home: Path, _work: Path, stub_url: str) -> dict[str, str]:
    """For the Gemini stub. Shell commands ask for approval."""
    provider = {
        "npm": "@ai-sdk/google",
        "options": {"baseURL": f"{stub_url}/v1beta", "apiKey": DUMMY_KEY},
        "models": {"m": {}},
    }
    config = {
        "provider": {"stub": provider},
        "enabled_providers": ["stub"],
        "model": "stub/m",
        "small_model": "stub/m",
        "autoupdate": False,
        "share": "disabled",
        "permission": {"bash": "ask"},
    }
    _write(home / ".config" / "opencode" / "opencode.json", json.dumps(config))
    return {
        **bare_env(home),
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        # At each start it would fetch its plugin kit from npm.
        "npm_config_offline": "true",
        "npm_config_registry": stub_url,
    }


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
