import pytest

from nezuban_memory.companion.chat import Answer, Companion
from nezuban_memory.companion.conversation import history, read_mind
from nezuban_memory.companion.settings import ChatSettings
from nezuban_memory.distillation.traces import list_traces
from nezuban_memory.engines.chain import Piece
from nezuban_memory.engines.protocol import EngineError
from nezuban_memory.errors import BadInputError
from nezuban_memory.lookup.search import search
from nezuban_memory.persona import write_persona
from tests.memory.distillation.days import LATER, distiller, scripted


@pytest.fixture
def friend(folder, model):
    write_persona(folder, "You keep a lighthouse.")
    return Companion(folder, [scripted(model)], ChatSettings(), clock=lambda: LATER)


def talk_with(friend, *texts):
    for text in texts:
        *_, answer = friend.say(text)
        assert friend.tend() == []
    return answer


def test_one_call_answers_a_turn_and_the_turn_is_archived(friend, folder, model):
    *events, answer = friend.say("Is the lamp lit tonight?")
    assert "".join(event.text for event in events if isinstance(event, Piece)) == answer.text
    assert (answer.turn, answer.engine, answer.output_tokens) == ("t1", "local", 20)
    assert len(model.calls()) == 1
    assert [message.role for message in history(folder)[0].messages] == ["person", "agent"]
    assert search(folder, "lamp")[0].id == "t1"
    assert "You keep a lighthouse." in list_traces(folder)[0].input


def test_what_is_distilled_comes_back_and_is_not_distilled_again(friend, folder, model):
    talk_with(friend, "I like tea. I like green tea. I like cold tea. I like old tea. I like owls.")
    distiller(folder, model).run()
    assert "lighthouse" in model.calls("rate")[0].given
    recalling, *_ = friend.say("Any green tea left?")
    system = model.calls("chat")[-1].system
    assert recalling.preferences[0].text == "Likes green tea"
    assert (system.count("- Likes"), "owls" in system) == (3, False)
    assert system.index("lighthouse") < system.index("Short sentences.") < system.index("- Likes")
    distiller(folder, model).run()
    assert "Likes" not in model.calls("chunk")[-1].given


def test_eleven_older_turns_are_folded_and_ten_stay_whole(friend, folder, model):
    talk_with(friend, *(f"Message {number} {7 ** (50 + number)}." for number in range(1, 21)))
    assert not model.calls("fold")
    talk_with(friend, "Message 21.", "Message 22.")
    (fold,), last = model.calls("fold"), model.calls("chat")[-1]
    assert ("Message 11 " in fold.given, "Message 12 " in fold.given) == (True, False)
    assert len(last.body["messages"]) == 1 + 2 * 10 + 1
    assert last.body["messages"][1]["content"].startswith("Message 12 ")
    assert read_mind(folder).summary in last.system
    assert 400 < len(read_mind(folder).summary) <= 500


def test_every_fifth_turn_sets_the_behaviour_and_tells_the_observer(friend, folder, model):
    talk_with(friend, "a", "b", "c", "An awful day.")
    assert not model.calls("mood")
    talk_with(friend, "e", "f")
    assert len(model.calls("mood")) == 1
    assert "quiet and gentle" in model.calls("chat")[-1].system
    distiller(folder, model).run()
    assert "during the chat: low" in model.calls("manner")[0].given


def test_a_failure_between_turns_is_told_and_tried_again(friend, folder, model):
    talk_with(friend, "a", "b", "c", "d")
    model.faults["mood"] = ["junk"]
    list(friend.say("awful"))
    assert "cannot be used" in friend.tend_in_background().result(60)[0]
    talk_with(friend, "f")
    assert read_mind(folder).behaviour == "sad"


def test_a_reply_that_loops_is_stopped(friend, model):
    model.faults["chat"] = ["loop"]
    answer = talk_with(friend, "Go on.")
    assert (answer.stopped, len(answer.text) < 800) == ("loop", True)


def test_a_message_outlives_a_failure_and_is_not_doubled(friend, folder, model):
    model.faults["chat"] = ["drop", (500,)]
    for _ in range(2):
        with pytest.raises(EngineError):
            list(friend.say("Hello?"))
    assert [len(turn.messages) for turn in history(folder)] == [1]
    talk_with(friend, "Still there?")
    assert [message["role"] for message in model.calls()[-1].body["messages"]] == ["system", "user"]
    assert model.calls()[-1].given == "Hello?\n\nStill there?"


def test_a_smaller_engine_takes_over_and_what_it_cannot_hold_is_folded(friend, folder, model):
    talk_with(friend, *(f"Tale {number}: {7 ** (1190 + number)}" for number in range(4)))
    engine = scripted(model, "small", kind="ollama", context=1600, reply_tokens=500)
    small = Companion(folder, [engine], ChatSettings(), traces=False)
    recalling, *_, answer = small.say("And then?")
    assert isinstance(answer, Answer)
    assert (recalling.left_out, answer.engine, small.tend()) == (3, "small", [])
    assert "Tale 2" in "".join(call.given for call in model.calls("fold"))
    assert "Tale 0" in read_mind(folder).summary
    assert len(list_traces(folder)) == 4
    with pytest.raises(BadInputError, match="over the engine's context"):
        list(small.say("z" * 5000))
