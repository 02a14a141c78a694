import pytest

from tests.support.macos import Mac


@pytest.fixture
def mac(monkeypatch):
    return Mac(monkeypatch)
