"""Plain words for the rollover's reasons and steps."""

from nezuban_supervisor.rollover.state import Phase, Reason

REASONS = {
    Reason.BUSY: "the agent is working",
    Reason.BLOCKED: "a dialog is open",
    Reason.DRAFT: "the box holds a draft that cannot be kept whole",
    Reason.ACTIVE: "you are still talking to it",
    Reason.UNKNOWN_SCREEN: "no input box is recognised",
    Reason.NO_TURN: "the agent did not take the prompt",
    Reason.NO_NOTE: "the agent wrote no note",
    Reason.API_ERROR: "the turn ended in an API error",
    Reason.INTERRUPTED: "the turn was interrupted",
    Reason.TIMEOUT: "time ran out",
    Reason.DIED: "the agent died",
    Reason.STORAGE: "nothing could be written",
}

JAPANESE_REASONS = {
    Reason.BUSY: "エージェントが作業中です",
    Reason.BLOCKED: "ダイアログが開いています",
    Reason.DRAFT: "入力欄に退避できない下書きがあります",
    Reason.ACTIVE: "まだ会話中です",
    Reason.UNKNOWN_SCREEN: "入力欄を認識できません",
    Reason.NO_TURN: "エージェントが依頼を受け取りませんでした",
    Reason.NO_NOTE: "エージェントがノートを書きませんでした",
    Reason.API_ERROR: "API エラーで終わりました",
    Reason.INTERRUPTED: "中断されました",
    Reason.TIMEOUT: "時間切れです",
    Reason.DIED: "エージェントが異常終了しました",
    Reason.STORAGE: "書き込みができませんでした",
}

STEPS = {
    Phase.WAITING: "Waiting until the agent is idle",
    Phase.SENDING: "Asking it to save",
    Phase.FLUSHING: "Waiting for its note",
    Phase.STORING: "Verifying the note",
    Phase.RESCUING: "Writing a rescue stratum",
    Phase.CHECKING: "Checking that nobody came back",
    Phase.CLEARING: "Clearing the session",
    Phase.STOPPING: "Stopping the agent",
    Phase.STARTING: "Starting a new one",
    Phase.BRIEFING: "Briefing it",
}
