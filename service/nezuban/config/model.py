"""The settings, with their defaults. docs/configuration.md explains each."""

from datetime import tzinfo
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from nezuban.config.alerts import AlertsConfig
from nezuban.config.console import ConsoleConfig
from nezuban.config.handoff import HandoffConfig
from nezuban.durations import Seconds
from nezuban_memory.companion.settings import ChatSettings
from nezuban_memory.distillation.settings import DistillSettings, SummarySettings
from nezuban_memory.engines.settings import EngineSettings

NO_AGENT = "none"
COMPANION = "companion"
NO_ENGINE = "off"
DEFAULT_SCHEDULE = "04:00"

Purpose = Literal["chat", "distill", "summaries"]


class Share(float):
    """A setting that is a part of a whole, from 0 to 1."""


class ResidentConfig(Struct, frozen=True, kw_only=True):
    """One [residents.NAME] table. A setting that is None is off, or not given."""

    agent: str
    dir: Path | None = None
    command: tuple[str, ...] = ()
    env: dict[str, str] = {}
    rules: str | None = None
    screen: dict[str, Any] = {}

    schedule: str = DEFAULT_SCHEDULE
    quiet: Seconds = Seconds(600)
    deadline: Seconds = Seconds(7200)
    flush_timeout: Seconds = Seconds(600)
    on_unconfirmed: Literal["rescue", "keep"] = "rescue"
    reset: Literal["restart", "clear"] = "restart"
    work_window: Seconds = Seconds(1800)
    frozen_after: Seconds | None = Seconds(3600)
    spare: tuple[str, ...] = ()

    context_limit: Share | None = Share(0.7)
    context_pause: Seconds = Seconds(120)
    context_window: int | None = None
    checkpoint_turns: int | None = None
    checkpoint_pause: Seconds = Seconds(300)

    routine_pause: Seconds = Seconds(120)
    carry_on: bool = True

    remote_control: bool = False
    link_timeout: Seconds = Seconds(120)
    mcp: bool = False
    carry: bool = True
    hints: bool = True
    briefing_limit: int = 19_000
    strata: Path | None = None
    alert_candidates: bool = False
    keep_detail: Seconds | None = None

    chat_engine: tuple[str, ...] = ()
    distill_engine: tuple[str, ...] = ()
    summaries_engine: tuple[str, ...] = ()

    @property
    def has_pane(self) -> bool:
        return self.agent not in {NO_AGENT, COMPANION}


class Config(Struct, frozen=True, kw_only=True):
    """The whole file."""

    language: Literal["en", "ja"] = "en"
    timezone: str | None = None
    alerts: AlertsConfig = AlertsConfig()
    console: ConsoleConfig = ConsoleConfig()
    handoff: HandoffConfig = HandoffConfig()
    engines: dict[str, EngineSettings] = {}
    distill: DistillSettings = DistillSettings()
    summaries: SummarySettings = SummarySettings()
    chat: ChatSettings = ChatSettings()
    traces: bool = True
    residents: dict[str, ResidentConfig] = {}

    def engines_for(self, name: str, purpose: Purpose) -> tuple[str, ...]:
        """The engines to try, in order: the resident's own choice, or else everybody's."""
        own = getattr(self.residents.get(name), f"{purpose}_engine", ())
        chosen: tuple[str, ...] = own or getattr(self, purpose).engine
        return () if chosen == (NO_ENGINE,) else chosen

    def distills(self, name: str) -> bool:
        """Whether an engine has work to do after this resident's night."""
        return bool(self.engines_for(name, "distill") or self.engines_for(name, "summaries"))

    @property
    def zone(self) -> tzinfo:
        from nezuban.config.zones import find_zone

        return find_zone(self.timezone)
