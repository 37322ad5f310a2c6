import os

import pytest

from tests.remote.support import SCRIPTS, Desk
from tests.support import IS_WINDOWS, Sandbox
from tests.team.direct.support import LiveShop
from tests.waking.conftest import session  # noqa: F401 - a fixture


@pytest.fixture
def shop(tmp_path):
    """A workspace in which `billing` can write to `web`."""
    shop = LiveShop(tmp_path / "shop")
    shop.repo("billing", workspace="shop", consumes=["web"], config={"agents": {"messaging": True}})
    return shop


@pytest.fixture
def desk(tmp_path, monkeypatch, shop):
    """An `sshd` whose only key is restricted to `web`."""
    if IS_WINDOWS:
        pytest.skip("needs a POSIX sshd")
    desk = Desk(tmp_path / "desk")
    desk.restrict_to(shop / "web")
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, (desk.bin, SCRIPTS, os.environ["PATH"]))))
    yield desk
    desk.network.close()


@pytest.fixture
def vm(tmp_path, desk, shop):
    """The agent's machine. Its folder `work` is not a repo, and is set up for `web`."""
    vm = Sandbox(tmp_path / "vm")
    vm.write("work/README.md", "")
    vm.json("work", "install", "claude-code", "--remote", desk.address(shop / "web"), "--wake")
    return vm
