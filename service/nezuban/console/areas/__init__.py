"""The console's areas. `nezuban.console.area` says what one is made of."""

import importlib

from nezuban.console.area import Area

NAMES = (
    "pairing",
    "home",
    "resident",
    "attachments",
    "changes",
    "hints",
    "routines",
    "carried",
    "chat",
    "nights",
    "strata",
    "compose",
    "prune",
    "memory",
    "diary",
    "questions",
    "profile",
    "traces",
    "settings",
    "prompts",
    "engines",
    "personas",
    "devices",
    "push",
    "api",
)


def load_areas() -> list[Area]:
    return [importlib.import_module(f"{__name__}.{name}").area for name in NAMES]
