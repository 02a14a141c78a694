"""The description of each built-in agent. docs/agents.md says how to add one."""

from nezuban_common.agents.description import Agent, Hooks, Transcripts

CLAUDE = Agent(
    name="claude",
    title="Claude Code",
    program="claude",
    folder=".claude",
    folder_variable="CLAUDE_CONFIG_DIR",
    instructions="CLAUDE.md",
    live_session=("sessions/{pid}.json", "sessionId"),  # from 2.1 on
    short_resume_options=("-c", "-r"),
    remote_options=("--remote-control", "--rc"),
    command_words=("exit", "quit", ":q", ":q!", ":wq", ":wq!"),
    usual_windows=(200_000, 1_000_000),
    driver="nezuban_supervisor.drivers.claude.driver:ClaudeDriver",
    engine="nezuban_memory.engines.claude:ClaudeEngine",
    transcripts=Transcripts(
        reader="nezuban_memory.transcripts.claude",
        has_ids=True,
        moves_to=(1, "*/{}"),  # when it enters or leaves a worktree
        kept_in=("projects/*/*.jsonl",),  # two Japanese names of one length share a folder here
        escaped_signs="/!#&",
    ),
    hooks=Hooks(
        settings="settings.json",
        project_settings="settings.local.json",  # our paths hold on this machine alone
        project_variable="CLAUDE_PROJECT_DIR",
        command_suffix=".md",
        command_arguments="$ARGUMENTS",
        command_front_matter=True,
    ),
)

CODEX = Agent(
    name="codex",
    title="Codex",
    program="codex",
    folder=".codex",
    folder_variable="CODEX_HOME",
    instructions="AGENTS.md",
    release_advice="Codex's background server holds a conversation for about 30 minutes after it "
    "is closed. `codex app-server daemon stop` ends that server, with every session that uses it.",
    command_words=(),
    driver="nezuban_supervisor.drivers.codex.driver:CodexDriver",
    engine="nezuban_memory.engines.codex:CodexEngine",
    transcripts=Transcripts(
        reader="nezuban_memory.transcripts.codex",
        moves_to=(4, "archived_sessions/{}"),  # when a session is archived
        kept_in=("sessions/**/rollout-*", "archived_sessions/rollout-*"),
    ),
    hooks=Hooks(
        settings="hooks.json",
        counts_bytes=True,
        advice="Codex runs them only once you trust them. It asks at its next start.",
    ),
)

GEMINI = Agent(
    name="gemini",
    title="Gemini CLI",
    program="gemini",
    folder=".gemini",
    folder_variable="GEMINI_CLI_HOME",
    variable_is_parent=True,
    instructions="GEMINI.md",
    prompt_options=("--prompt-interactive",),
    short_resume_options=("-r",),
    usual_windows=(1_048_576,),
    model_windows=(("gemini", 1_048_576), ("gemma", 256_000)),  # as Gemini CLI has them
    driver="nezuban_supervisor.drivers.gemini.driver:GeminiDriver",
    transcripts=Transcripts(
        reader="nezuban_memory.transcripts.gemini",
        has_ids=True,
        moves_to=(2, "*/chats/{}"),  # when it renames a project's folder
        kept_in=("tmp/*/chats/session-*",),
        folder_hash="projectHash",
        escaped_signs="/!?",
        escapes_any_at=True,
    ),
    hooks=Hooks(
        settings="settings.json",
        events=("SessionStart", "BeforeAgent", "AfterAgent", "SessionEnd"),
        command_suffix=".toml",
        command_arguments="{{args}}",
    ),
)

OPENCODE = Agent(
    name="opencode",
    title="opencode",
    program="opencode",
    instructions="AGENTS.md",
    prompt_options=("--prompt",),
    short_resume_options=("-c", "-s"),
)

CURSOR = Agent(
    name="cursor",
    title="Cursor",
    program="cursor-agent",
    folder=".cursor",
    transcripts=Transcripts(
        reader="nezuban_memory.transcripts.cursor",
        pattern="projects/*/agent-transcripts/{id}/{id}.jsonl",
    ),
    hooks=Hooks(
        settings="hooks.json",
        settings_version=1,
        events=("sessionStart", "beforeSubmitPrompt", "stop", "sessionEnd"),
        flat=True,
        own_key="cursor_version",
        takes_context_at="start",
        command_suffix=".md",
    ),
)

GROK = Agent(
    name="grok",
    title="Grok",
    program="grok",
    folder=".grok",
    folder_variable="GROK_HOME",
    transcripts=Transcripts(
        reader="nezuban_memory.transcripts.grok",
        pattern="sessions/*/{id}/chat_history.jsonl",
        fixed_stem="chat_history",
    ),
    hooks=Hooks(
        settings="hooks/nezuban.json",
        own_key="hookEventName",
        takes_context_at=None,
        advice="Grok takes no baton. Start it with `nezuban handoff continue --agent grok`.",
    ),
)

DEMO = Agent(
    name="demo",
    title="The stand-in",
    command_words=(),
    driver="nezuban_supervisor.drivers.demo:DemoDriver",
)

GENERIC = Agent(name="generic", title="Any other program", needs_screen_rules=True)

# `up` takes the first that is installed. Transcript readers are tried in this order too, so Grok's,
# which has the loosest test, must stay the last of them.
AGENTS = {
    agent.name: agent for agent in (CLAUDE, CODEX, GEMINI, OPENCODE, CURSOR, GROK, DEMO, GENERIC)
}


def describe_agent(name: str) -> Agent:
    """The description of that name. Any other agent, such as a user's own, gets the defaults."""
    return AGENTS.get(name) or Agent(name=name, title=name, folder=f".{name}")
