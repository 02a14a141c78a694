"""The kinds of notice, and their words in English and Japanese."""

from enum import StrEnum

from nezuban.wording import JAPANESE_REASONS, REASONS
from nezuban_supervisor.rollover.state import Outcome, Trigger


class Kind(StrEnum):
    """A notice's key: one of each kind is open per resident."""

    UNCONFIRMED = "unconfirmed"
    RESCUED = "rescued"
    NOT_RESTARTED = "not_restarted"
    BLOCKED = "blocked"
    TRUST = "trust"
    LOGIN = "login"
    USAGE_LIMIT = "usage_limit"
    NOT_UP = "not_up"
    CRASH_LOOP = "crash_loop"
    NO_LINK = "no_link"
    TMUX = "tmux"
    ARCHIVE = "archive"
    SET_ASIDE = "set_aside"
    HELD_UP = "held_up"
    CHORE = "chore"
    FAULT = "fault"
    CONFIG = "config"
    PROMPTS = "prompts"
    UNKEPT = "unkept"
    STATE_DB = "state_db"
    UNDELIVERED = "undelivered"
    CANDIDATES = "candidates"
    DECISION = "decision"
    LINES = "lines"
    UNDISTILLED = "undistilled"
    QUESTIONS = "questions"
    PROFILE = "profile"
    CONSOLE = "console"
    SAVED = "saved"
    LINK = "link"


# News, which nobody has to act on, is never open.
NEWS = frozenset({Kind.SAVED, Kind.LINK, Kind.PROFILE})

_TEXTS = {
    Kind.UNCONFIRMED: (
        "{name} did not confirm its save ({reason}): {why}. It was left running. "
        "Look with `nezuban screen {name}`.",
        "{name} の保存を確認できませんでした（{reason}）。{why}。再起動はしていません。"
        "`nezuban screen {name}` で確認してください。",
    ),
    Kind.RESCUED: (
        "{name} could not save ({reason}): {why}. {kept} See `nezuban history {name}`.",
        "{name} は保存できませんでした（{reason}）。{why}。{kept}"
        "`nezuban history {name}` で確認できます。",
    ),
    Kind.NOT_RESTARTED: (
        "The rollover of {name} did not finish: {error}",
        "{name} の交代が完了しませんでした: {error}",
    ),
    Kind.BLOCKED: (
        "{name} waits at a dialog. Answer it with `nezuban attach {name}`.",
        "{name} がダイアログで止まっています。`nezuban attach {name}` で回答してください。",
    ),
    Kind.TRUST: (
        "{name} asks whether to trust a folder. Run `nezuban attach {name}`, choose with the "
        "arrow keys and Enter, and leave with Ctrl-B d.",
        "{name} がフォルダを信頼するか尋ねています。`nezuban attach {name}` を実行し、"
        "矢印キーと Enter で選んでから Ctrl-B d で抜けてください。",
    ),
    Kind.LOGIN: (
        "The login of {name} has expired or is missing. Log in with `nezuban attach {name}`.",
        "{name} のログインが切れています。`nezuban attach {name}` でログインしてください。",
    ),
    Kind.USAGE_LIMIT: (
        "{name} has reached a usage limit. See when it resets with `nezuban screen {name}`.",
        "{name} が利用上限に達しました。解除の時刻は `nezuban screen {name}` で確認できます。",
    ),
    Kind.NOT_UP: (
        "{name} started, but shows no input box that nezuban knows. "
        "Look with `nezuban screen {name}`.",
        "{name} は起動しましたが、入力欄を認識できません。"
        "`nezuban screen {name}` で確認してください。",
    ),
    Kind.CRASH_LOOP: (
        "{name} does not stay up, and is now tried once an hour. `nezuban status` shows its "
        "last output; `nezuban start {name}` tries at once.",
        "{name} が起動を続けられないため、1時間ごとに再試行します。最後の出力は "
        "`nezuban status` に表示され、`nezuban start {name}` ですぐに再試行できます。",
    ),
    Kind.NO_LINK: (
        "Remote Control of {name} is not connected. "
        "Run `nezuban attach {name}` and type /remote-control.",
        "{name} の Remote Control が接続されていません。"
        "`nezuban attach {name}` で /remote-control を実行してください。",
    ),
    Kind.TMUX: ("{name} is out of reach: {error}", "{name} に接続できません: {error}"),
    Kind.ARCHIVE: (
        "The archive of {name} is behind: {error}",
        "{name} のアーカイブを更新できません: {error}",
    ),
    Kind.SET_ASIDE: (
        "A message to {name} was set aside: {why}. See `nezuban queue list {name}`.",
        "{name} へのメッセージを送れなかったため、保留にしました: {why}。"
        "`nezuban queue list {name}` で確認できます。",
    ),
    Kind.HELD_UP: (
        "A message to {name} waits behind a draft that cannot be kept whole. "
        "Send or delete the draft; `nezuban screen {name}` shows it.",
        "{name} の入力欄に、そのまま退避できない下書きがあり、メッセージを送れません。"
        "下書きを送るか消してください。`nezuban screen {name}` で確認できます。",
    ),
    Kind.CHORE: ("{name}: {error}", "{name}: {error}"),
    Kind.FAULT: ("{name}: {error}", "{name}: {error}"),
    Kind.CONFIG: (
        "The last good config is still in use: {error}",
        "直前の正しい設定で動作しています: {error}",
    ),
    Kind.PROMPTS: (
        "{name} uses a built-in prompt in place of yours: {error}",
        "{name} は組み込みのプロンプトを使います: {error}",
    ),
    Kind.UNKEPT: (
        "{resident_name} is no longer in the config, but its agent still runs. Put it back, "
        "and use `nezuban remove {resident_name}`, which saves first.",
        "{resident_name} は設定から消えましたが、エージェントは動いたままです。設定に戻してから "
        "`nezuban remove {resident_name}` を使うと、保存してから終了します。",
    ),
    Kind.STATE_DB: (
        "state.db was damaged, and was set aside as {path}. Memory is untouched; the history "
        "of rollovers, pauses and queued messages begin anew.",
        "state.db が壊れていたため {path} に退避しました。記憶は無事です。"
        "交代の履歴、一時停止、送信待ちのメッセージは引き継がれません。",
    ),
    Kind.UNDELIVERED: (
        "Alerts are not getting through. {error} Then run `nezuban alerts test`.",
        "通知を送れていません。{error} 直したら `nezuban alerts test` で確認してください。",
    ),
    Kind.CANDIDATES: (
        "{name} has proposed something to remember. See `nezuban memory review -r {name}`.",
        "{name} に承認待ちの記憶があります。`nezuban memory review -r {name}` で確認できます。",
    ),
    Kind.DECISION: (
        "Your message to {name} was not carried out: {error}",
        "{name} への承認・却下を実行できませんでした: {error}",
    ),
    Kind.LINES: (
        "The rules, to-dos and questions of {name} no longer all fit its briefing. Close some "
        "from `nezuban carry list -r {name}`, or raise `briefing_limit`.",
        "{name} の守ること・やること・未決の問いが申し送りに入りきりません。"
        "`nezuban carry list -r {name}` を見て整理するか、`briefing_limit` を上げてください。",
    ),
    Kind.UNDISTILLED: (
        "The talk with {name} was not distilled, and waits for the next run: {error}",
        "{name} との会話を蒸留できませんでした。次回に持ち越します: {error}",
    ),
    Kind.QUESTIONS: (
        "{name} has a question about your profile. See `nezuban questions list -r {name}`.",
        "{name} からプロフィールについて質問があります。"
        "`nezuban questions list -r {name}` で確認できます。",
    ),
    Kind.PROFILE: (
        "{name} made a small change to your profile. See `nezuban profile show -r {name}`.",
        "{name} がプロフィールを少し更新しました。"
        "`nezuban profile show -r {name}` で確認できます。",
    ),
    Kind.CONSOLE: ("The console is not running: {error}", "コンソールが動いていません: {error}"),
    Kind.SAVED: (
        "{name} rolled over: {outcome}.",
        "{name} の交代が終わりました。{result}。",
    ),
    Kind.LINK: ("{name} is at {link}", "{name} の新しいリンク: {link}"),
}

_WHY: dict[object, tuple[str, str]] = {
    **{reason: (words, JAPANESE_REASONS[reason]) for reason, words in REASONS.items()},
    Trigger.FROZEN: ("the agent had frozen", "エージェントがフリーズしていました"),
}
_JAPANESE_RESULTS: dict[object, str] = {
    Outcome.SAVED: "ノートを保存しました",
    Outcome.NOTHING: "保存するものはありませんでした",
}
_KEPT = ("Its conversation was kept in a rescue stratum.", "会話は救出地層に残してあります。")
_NOT_KEPT = ("No conversation was found to rescue.", "救出できる会話は見つかりませんでした。")


def wording(kind: Kind, language: str, **fields: object) -> str:
    """A `reason` keeps its code, under which the manual explains it, beside its words."""
    index = language == "ja"
    if "reason" in fields:
        fields["why"] = _WHY[fields["reason"]][index]
    if kind is Kind.RESCUED:
        fields["kept"] = (_NOT_KEPT if fields.get("empty") else _KEPT)[index]
    if "outcome" in fields:
        fields["result"] = _JAPANESE_RESULTS[fields["outcome"]]
    return _TEXTS[kind][index].format(**fields)
