import pytest

from nezuban_memory.engines.chain import Chain
from nezuban_memory.engines.protocol import EngineError
from tests.memory.engines.test_served import HELLO, engine
from tests.support.engine import ScriptedEngine

REFUSAL = (
    "Unsupported parameter: 'max_tokens' is not supported with this model. "
    "Use 'max_completion_tokens' instead."
)


class Refusing(ScriptedEngine):
    """Answers 400 to a request that has any of the `refused` keys."""

    def __init__(self, *refused):
        super().__init__()
        self.refused = set(refused)
        self.limits = []

    def serve(self, exchange, path, body):
        self.limits.append({key: value for key, value in body.items() if key.startswith("max_")})
        if self.refused & body.keys():
            exchange.send_json(400, {"error": {"message": REFUSAL, "param": "max_tokens"}})
        else:
            super().serve(exchange, path, body)


def test_a_model_that_refuses_max_tokens_gets_max_completion_tokens_from_then_on():
    with Refusing("max_tokens") as model:
        chain = Chain([engine(model)])
        assert chain.ask(HELLO).text == chain.ask(HELLO).text != ""
    assert model.limits == [{"max_tokens": 2048}, *[{"max_completion_tokens": 2048}] * 2]


def test_a_limit_in_the_parameters_is_the_only_one_sent():
    with Refusing("max_tokens") as model:
        Chain([engine(model, parameters={"max_completion_tokens": 99})]).ask(HELLO)
    assert model.limits == [{"max_completion_tokens": 99}]


def test_a_second_refusal_is_final():
    with Refusing("model") as model, pytest.raises(EngineError, match="answered 400"):
        Chain([engine(model, retries=3)]).ask(HELLO)
    assert len(model.limits) == 2
