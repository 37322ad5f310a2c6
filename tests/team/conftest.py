import pytest

from tests.team.support import Shop


@pytest.fixture
def shop(tmp_path):
    """A workspace with the embedded substrate, which no one has joined yet."""
    return Shop(tmp_path / "shop")
