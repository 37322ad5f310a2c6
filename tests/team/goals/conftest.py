import pytest

from tests.team.goals.support import Team


@pytest.fixture
def shop(tmp_path):
    """A workspace with no goals yet."""
    return Team(tmp_path / "shop")


@pytest.fixture
def team(shop):
    """The same workspace, with the refunds plan compiled."""
    shop.compile()
    return shop
