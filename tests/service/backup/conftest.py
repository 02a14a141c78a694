import pytest

from tests.support.site import Site


@pytest.fixture
def new(tmp_path):
    """Another machine: its own HOME, and an empty home."""
    made = Site(tmp_path / "new")
    made.home.root.rmdir()
    yield made
    made.close()
