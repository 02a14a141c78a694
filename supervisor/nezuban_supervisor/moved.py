"""Where the public names of 0.1.0 now are. `nezuban_common.old_paths` explains the rows."""

MOVED = {
    "nezuban_supervisor.drivers.codex.finding": "nezuban_supervisor.drivers.codex.rollout_finder",
    "nezuban_supervisor.drivers.gemini.finding": "nezuban_supervisor.drivers.gemini.chat_finder",
    "nezuban_supervisor.drivers.start_record:Start": (
        "nezuban_supervisor.drivers.start_record:StartRecord"
    ),
}
