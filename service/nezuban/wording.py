"""Plain words for the rollover's reasons and steps."""

from nezuban_supervisor.rollover.events import Failure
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

FAILURES = {
    Failure.OVERTAKEN: "the agent became busy before it could go",
    Failure.NO_SUBMIT_KEY: "the agent's key bindings leave no key to submit with",
    Failure.NOT_SHOWN: "the box did not show it as it was pasted",
    Failure.NOT_TAKEN: "the agent did not take it from the box",
    Failure.REJECTED: "one of the agent's hooks blocked it",
    Failure.UNPROVED: "no turn was seen to take it, though it may have arrived",
}

JAPANESE_FAILURES = {
    Failure.OVERTAKEN: "送る前にエージェントが動き始めました",
    Failure.NO_SUBMIT_KEY: "エージェントのキー設定に、送信に使えるキーがありません",
    Failure.NOT_SHOWN: "入力欄に、貼り付けたとおりに表示されませんでした",
    Failure.NOT_TAKEN: "エージェントが入力欄から受け取りませんでした",
    Failure.REJECTED: "エージェントのフックに止められました",
    Failure.UNPROVED: "届いたかもしれませんが、確認できませんでした",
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
