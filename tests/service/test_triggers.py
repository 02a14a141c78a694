"""More than the clock: context, checkpoints, pauses, the queue, clearing and the phone link."""

import signal
import time

from tests.support.site import STAND_IN, stays, until


def test_a_checkpoint_saves_after_some_turns_and_a_pause(site):
    site.configure(checkpoint_turns=2, checkpoint_pause="1s")
    site.start().talk("the first idea")
    pid = site.status()["pid"]
    stays(lambda: site.status()["rollover"] is None, 2)

    site.talk("the second idea", then=None)

    record = site.ended("checkpoint")
    assert (record["outcome"], record["restarted"], site.status()["pid"]) == ("saved", False, pid)
    stays(lambda: site.status()["rollover"] == record, 2)


def test_skip_leaves_out_one_slot_and_unpause_undoes_it(site):
    site.configure(schedule="0 4 1 1 *")
    first = site.start().status()["next_rollover"]

    skipped = site.json("skip")["next_rollover"]

    assert int(skipped[:4]) == int(first[:4]) + 1
    assert site.json("unpause")["next_rollover"] == first


def test_a_pause_calls_off_a_rollover_that_waits(site):
    site.configure()
    site.start().talk("still here")
    site.schedule_soon(quiet="1h")
    until(lambda: site.status()["rollover"])

    paused = site.json("pause", "--for", "3d")

    assert paused["rollover"]["outcome"] == "skipped"
    assert paused["next_rollover"][:10] >= time.strftime("%F", time.gmtime(time.time() + 259_000))


def test_queued_messages_arrive_once_and_in_order_across_a_rollover_and_a_killed_daemon(site):
    site.configure()
    site.start().talk("/slow 4", command=True)
    site.call("roll_over", name="main", order={})
    site.wait_for("busy")

    for text in ("first\nof two lines", "second"):
        assert site.json("send", "main", text, "--queue") == {"sent": False, "queued": True}
    site.stop_daemon(signal.SIGKILL)
    site.start(wait_for=None)

    assert site.ended("manual")["restarted"]
    site.wait_to_see("you: first\nof two lines\nNoted.\nyou: second\nNoted.")
    assert (site.screen().count("you: "), site.status()["queued"]) == (2, 0)


def test_a_message_is_refused_while_the_agent_works(site):
    site.configure()
    site.start().talk("/slow 300", command=True)
    site.talk("think hard", then="busy")

    assert "--queue" in site.run("send", "main", "hello", status=3).stderr
    assert "hello" not in site.screen()


def test_the_phone_link_is_shown_and_its_loss_is_said_once(site):
    site.configure(
        remote_control=True, link_timeout="1s", env={"CLAUDE_CODE_BRIDGE_SESSION_ID": "session_01"}
    )
    status = site.start().status()
    assert status["link"] == "https://claude.ai/code/session_01"
    assert status["link"] in site.run("status").stdout

    (site.home.run_of("main") / "link").write_text("")  # as the next hook would
    (site.home.run_of("main") / "wake").write_text("\n")

    until(lambda: site.notices() == ["no_link"])
    assert "not connected" in site.run("status").stdout
    assert [notice["kind"] for notice in site.logged("notice")] == ["link", "no_link"]


def test_by_the_pane_alone_a_cleared_session_is_briefed_again(site):
    launch = {"clear": "/clear", "multiline": True}
    site.configure_pane_only(reset="clear", screen={"launch": launch}, command=STAND_IN)
    site.start().talk("the anchor is new")

    record = site.json("flush-now")

    assert (record["cleared"], record["briefed"]) == (True, True)
    site.talk("which anchor?")
    assert "I remember: the anchor is new" in site.screen()
