"""What nezuban's own acts do to the account: its typing, a briefing and a save."""

from msgspec.structs import replace

from nezuban.activity.account import Activity, TurnRecord
from nezuban_supervisor.drivers.base import Delivery
from nezuban_supervisor.drivers.signals import Origin


def launched(delivery: Delivery, now: float) -> Activity:
    """What a new agent prints until it first rests is not the person's doing."""
    return Activity(delivery=delivery, own_since=now, saved_at=now)


def adopted() -> Activity:
    """Nothing is known of its past, so it is taken to have something unsaved."""
    return Activity(briefed=True, changes=1)


def found_pane(activity: Activity, keys_at: int) -> Activity:
    """Keys that were pressed before now are no news."""
    return replace(activity, keys_seen=keys_at, keys_at=keys_at)


def rewound(activity: Activity, now: float) -> Activity:
    """After the clock was set back, nothing may lie in the future."""
    if max(activity.asked_at, activity.saved_at) > now:  # times no longer tell what is unsaved
        activity = replace(activity, asked_at=0, saved_at=0)
    return replace(
        activity,
        changed_at=min(activity.changed_at, now),
        spoke_at=min(activity.spoke_at, now),
        keys_at=min(activity.keys_at, now),
        still_since=min(activity.still_since, now),
        own_since=activity.own_since and min(activity.own_since, now),
    )


# Typing


def moved_screen(activity: Activity, now: float) -> Activity:
    """We are resizing the window or editing the box, so what it shows next is our doing."""
    return replace(activity, own_since=now)


def changed_box(activity: Activity, text: str, now: float) -> Activity:
    """We lifted a draft or put one back, and the box now holds `text`."""
    return replace(activity, draft=text, stranded="", own_since=now)


def began_paste(activity: Activity, text: str, now: float, *, counted: bool) -> Activity:
    """A `counted` paste is a turn beforehand, since the daemon may die just after the Enter."""
    return replace(
        activity, typed=text, own_since=now, pasting=True, changes=activity.changes + counted
    )


def ended_paste(activity: Activity, now: float) -> Activity:
    """The screen has moved, though it may now look as before: opencode's does, at first."""
    return replace(activity, pasting=False, still_since=now)


def uncounted_paste(activity: Activity) -> Activity:
    """A counted paste began no turn, or the agent's own signals have counted it since."""
    return replace(activity, changes=activity.changes - 1)


def withdrew_paste(activity: Activity, chip: str) -> Activity:
    """We took a paste out of the box again. `chip` is what would not go."""
    return replace(activity, stranded=chip)


def recognised_paste(activity: Activity, text: str) -> Activity:
    """The masked paste that an earlier daemon stored was this text."""
    return replace(activity, typed=text)


def forgot_paste(activity: Activity) -> Activity:
    """The paste is not in the box, so the same words there would be the person's own."""
    return replace(activity, typed="")


def sent_prompt(activity: Activity, now: float) -> Activity:
    """A prompt of ours has gone. Its echo and its answer are our doing."""
    activity = activity.with_turn(TurnRecord(Origin.NEZUBAN, activity.own_since or now))
    return replace(activity, own_since=now, changed_at=0)


def sent_message(activity: Activity, now: float) -> Activity:
    """A person's message has gone. From here on, what the screen does is their doing."""
    activity = activity.with_turn(TurnRecord(Origin.PERSON, activity.own_since or now))
    return replace(activity, own_since=None, resting=False, spoke_at=now, changed_at=now)


def sent_routine(activity: Activity, now: float, *, heard: bool) -> Activity:
    """Its turn is work, and news to save. Without signals, its output must not pass for talk."""
    activity = activity.with_turn(TurnRecord(Origin.ROUTINE, activity.own_since or now))
    return replace(activity, own_since=None if heard else now, changed_at=now)


def pressed_key(activity: Activity, now: float) -> Activity:
    """We pressed a key for the person, who is therefore there."""
    return replace(activity, keys_at=now)


def answered_dialog(activity: Activity) -> Activity:
    """Whatever stands now is another dialog, though it look the same."""
    return replace(activity, dialogs=activity.dialogs + 1)


# Briefing


def missed_briefing(activity: Activity) -> Activity:
    """Nothing shows that the briefing in its arguments arrived, so it is to be typed."""
    return replace(activity, briefed=False, delivery=Delivery.PROMPT)


def typed_briefing(activity: Activity) -> Activity:
    return replace(activity, briefed=True)


def cleared_session(activity: Activity) -> Activity:
    """A hook has briefed the new session already. Without one, the briefing is to be typed."""
    by_hook = activity.delivery is Delivery.HOOK
    return replace(
        activity,
        briefed_turns=activity.saved_turns,
        briefed=by_hook,
        delivery=Delivery.HOOK if by_hook else Delivery.PROMPT,
    )


# Saving


def found_turn(activity: Activity) -> Activity:
    """A transcript or a late key shows a turn that was not counted."""
    return replace(activity, changes=activity.changes + 1)


def found_unsaved_past(activity: Activity) -> Activity:
    """The session is older than this run, and none of it has been saved."""
    return replace(found_turn(activity), saved_at=0)


def asked_to_save(activity: Activity, turns: int, now: float) -> Activity:
    return replace(activity, asked_turns=turns, asked_at=now)


def stored_note(activity: Activity) -> Activity:
    """The note holds what was said before it was asked for, and nothing later."""
    return replace(activity, saved_turns=activity.asked_turns, saved_at=activity.asked_at)


def wrote_rescue(activity: Activity, turns: int, at: float) -> Activity:
    return replace(activity, saved_turns=turns, saved_at=at)
