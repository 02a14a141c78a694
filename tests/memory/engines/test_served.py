import socket
import time
from email.utils import formatdate

import msgspec
import pytest

from nezuban_memory.engines.chain import Activity, Chain, Piece
from nezuban_memory.engines.kinds import make_engine
from nezuban_memory.engines.protocol import EngineError, Request, Said
from nezuban_memory.engines.settings import EngineSettings
from tests.memory.talk import KEY

HELLO = Request("Be brief.", (Said("user", "hello\u2028記憶 and a good deal more"),))
both_kinds = pytest.mark.parametrize("kind", ["ollama", "openai"])


def engine(model, kind="openai", name="local", *, key_file=None, **settings):
    table = msgspec.convert(model.table(kind, **settings), EngineSettings)
    return make_engine(name, msgspec.structs.replace(table, key_file=key_file))


@both_kinds
def test_a_reply_streams_and_ends_with_its_usage(model, kind):
    chain = Chain([engine(model, kind)])
    pieces = [event.text for event in chain.stream(HELLO) if isinstance(event, Piece)]
    reply = chain.ask(HELLO)
    assert len(pieces) > 1
    assert "".join(pieces) == reply.text == f"You said: {HELLO.messages[0].text}"
    assert reply.output_tokens == 20
    assert reply.input_tokens > 0


def test_ollama_is_told_its_context_and_never_to_truncate(model):
    parameters = {"temperature": 0.2, "think": False}
    Chain([engine(model, "ollama", context=4096, parameters=parameters)]).ask(HELLO)
    body = model.calls()[0].body
    assert body["options"] == {"num_ctx": 4096, "num_predict": 2048, "temperature": 0.2}
    assert (body["truncate"], body["shift"], body["think"]) == (False, False, False)


def test_an_input_that_does_not_fit_is_refused_unsent(model):
    with pytest.raises(EngineError, match='Raise its "context"'):
        Chain([engine(model)]).ask(Request("", (Said("user", "記" * 6000),)))
    assert not model.calls()


def test_retries_are_bounded_and_honour_retry_after(model):
    waits = []
    later = formatdate(time.time() + 100, usegmt=True)
    model.faults["chat"] = [(429, "7"), (503,), (429, later), (500,), (500,)]
    with pytest.raises(EngineError, match="answered 500"):
        Chain([engine(model, retries=3)], sleep=waits.append).ask(HELLO)
    assert waits[:2] == [7, 2]
    assert 30 < waits[2] <= 100
    assert len(model.calls()) == 4


@pytest.mark.parametrize("fault", [(401,), (429, "86400")])
def test_what_waiting_cannot_mend_goes_to_the_next_engine_at_once(model, fault):
    model.faults["chat"] = [fault]
    events = list(Chain([engine(model, retries=3), engine(model, name="spare")]).stream(HELLO))
    assert [(each.state, each.engine) for each in events if isinstance(each, Activity)] == [
        ("asking", "local"),
        ("failed", "local"),
        ("asking", "spare"),
        ("writing", "spare"),
    ]


@both_kinds
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("hang", "took over 0.15 s"),
        ("drip", "took over 0.15 s"),
        ("drop", "broke off"),
        ("html", "does not speak"),
        ("empty", "was empty"),
        ("length", "reply_tokens"),
        ("loop", "repeating itself"),
    ],
)
def test_a_bad_reply_is_named(model, kind, fault, words):
    model.faults["chat"] = [fault]
    timeout = 0.15 if "took" in words else 60
    with pytest.raises(EngineError, match=words):
        Chain([engine(model, kind, timeout=timeout)]).ask(HELLO)


def test_a_server_that_is_down_is_named(model):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"
        with pytest.raises(EngineError, match=r"cannot be reached.*Start the server"):
            Chain([engine(model, url=url)]).ask(HELLO)


def test_reasoning_is_neither_shown_nor_kept(model):
    model.answers["chat"] = "<think>\nLet me weigh this with some care.\n</think>\n\nYes."
    chain = Chain([engine(model)])
    assert "".join(e.text for e in chain.stream(HELLO) if isinstance(e, Piece)) == "Yes."
    assert chain.ask(HELLO).text == "Yes."


def test_secrets_never_reach_an_engine(model):
    Chain([engine(model)]).ask(Request(KEY, (Said("user", f"use {KEY}"),)))
    assert KEY not in str(model.calls()[0].body)


def test_a_key_file_must_be_private_and_its_key_is_never_told(model, tmp_path):
    path = tmp_path / "key"
    path.write_bytes(b"\xef\xbb\xbfplainword\r\n")
    path.chmod(0o644)
    chain = Chain([engine(model, key_file=path)])
    with pytest.raises(EngineError, match="chmod 600"):
        chain.ask(HELLO)
    path.chmod(0o600)
    model.faults["chat"] = [(401,)]
    with pytest.raises(EngineError, match="Check its key") as caught:
        chain.ask(HELLO)
    assert model.calls()[0].headers["authorization"] == "Bearer plainword"
    assert "plainword" not in str(caught.value)
