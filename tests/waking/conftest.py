import pytest

from tests.waking.support import Session


@pytest.fixture
def session():
    """Make sessions, and end their watchers afterwards."""
    made = []

    def make(*arguments, **options):
        made.append(Session(*arguments, **options))
        return made[-1]

    yield make
    for one in made:
        one.close()
