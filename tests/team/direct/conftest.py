import tempfile

import pytest

from tests.team.direct.support import LiveShop, Server


@pytest.fixture
def shop(tmp_path):
    """A workspace whose two repos have switched messaging on."""
    return LiveShop(tmp_path / "shop")


@pytest.fixture
def tmux(shop):
    """A private server. A socket's path must be shorter than pytest's folders are."""
    with tempfile.TemporaryDirectory(prefix="wsctl-", ignore_cleanup_errors=True) as folder:
        server = Server(folder, shop)
        yield server
        server.kill()
