import pytest

from tests.support.engine import ScriptedEngine


@pytest.fixture
def model():
    with ScriptedEngine() as made:
        yield made
