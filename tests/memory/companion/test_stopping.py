"""A call that is stopped ends at once, and one that outlives its persona writes nothing."""

import shutil
import sys

import pytest

from nezuban_memory.companion.chat import Companion, ErasedError
from nezuban_memory.companion.conversation import history, stopped_replies
from nezuban_memory.companion.settings import ChatSettings
from nezuban_memory.engines.claude import ClaudeEngine
from nezuban_memory.engines.settings import EngineSettings
from nezuban_memory.engines.stopping import StoppedError, Stopper
from nezuban_memory.engines.threads import in_background
from tests.memory.distillation.days import scripted
from tests.support.site import DEADLINE, is_alive, until

HOUR = 3600


def say_stoppably(folder, engines):
    stopper, events = Stopper(), []

    def say():
        with stopper.governing():
            for event in Companion(folder, engines, ChatSettings()).say("Hello?"):
                events.append(event)  # noqa: PERF402 - the test watches them come

    return stopper, events, in_background(say)


@pytest.mark.parametrize("kind", ["openai", "ollama"])
def test_a_silent_server_is_hung_up_on_and_no_other_is_tried(folder, model, kind):
    model.faults["chat"] = ["hang"]
    engines = [scripted(model, kind=kind, timeout=HOUR, retries=3), scripted(model, "spare")]
    stopper, _, call = say_stoppably(folder, engines)
    until(model.calls)
    stopper.stop()
    assert isinstance(call.exception(DEADLINE), StoppedError)
    assert len(model.calls()) == 1
    assert [len(turn.messages) for turn in history(folder)] == [1]


def test_the_wait_before_another_try_is_ended(folder, model):
    model.faults["chat"] = [(429, "110")]
    stopper, events, call = say_stoppably(folder, [scripted(model, retries=1)])
    until(lambda: events and getattr(events[-1], "state", "") == "waiting")
    stopper.stop()
    assert isinstance(call.exception(DEADLINE), StoppedError)
    assert len(model.calls()) == 1


def test_a_silent_program_is_killed(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("os.environ", {})
    noted = tmp_path / "pid"
    program = f"import os, time; open({str(noted)!r}, 'w').write(str(os.getpid())); time.sleep(200)"
    settings = EngineSettings(kind="claude", command=(sys.executable, "-c", program), timeout=HOUR)
    stopper, _, call = say_stoppably(folder, [ClaudeEngine("program", settings)])
    pid = int(until(lambda: noted.exists() and noted.read_text()))
    stopper.stop()
    assert isinstance(call.exception(DEADLINE), StoppedError)
    assert not is_alive(pid)


@pytest.mark.parametrize("faults", [[], [(500,)]])
def test_a_reply_does_not_bring_an_erased_folder_back(folder, model, faults):
    model.faults["chat"] = list(faults)
    model.on_call = lambda _: shutil.rmtree(folder.root)
    friend = Companion(folder, [scripted(model)], ChatSettings())
    with pytest.raises(ErasedError):
        list(friend.say("Hello?"))
    assert friend.tend()
    assert history(folder) == []
    assert not folder.root.exists()


def test_a_reply_is_not_given_to_a_new_persona_of_that_name(folder, model):
    model.on_call = lambda _: (shutil.rmtree(folder.root), folder.create())
    with pytest.raises(ErasedError):
        list(Companion(folder, [scripted(model)], ChatSettings()).say("Hello?"))
    assert history(folder) == []


def test_a_reply_that_is_not_whole_stays_marked(folder, model):
    model.faults["chat"] = ["length", None, "loop"]
    for text in "abcd":
        list(Companion(folder, [scripted(model)], ChatSettings()).say(text))
    assert stopped_replies(folder, history(folder)) == {"t1": "length", "t3": "loop"}
