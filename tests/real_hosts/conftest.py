"""Fixtures that run real agent hosts against a scripted model. Run them with `make test-hosts`."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.real_hosts.lab import Lab
from tests.real_hosts.model import ScriptedModel
from tests.support import PROJECT, require_program

_CLONE_NEWNET = 0x40000000


@pytest.fixture(scope="session")
def host_programs():
    if sys.platform != "linux":
        pytest.skip("the real hosts are run only on Linux")
    folder = Path(os.environ.get("HOSTS_DIR", PROJECT / ".hosts"), "node_modules/.bin").absolute()
    if not folder.is_dir():
        pytest.fail(f"There are no hosts in {folder}. Run `make test-hosts`, or set HOSTS_DIR.")
    return folder


@pytest.fixture(scope="session")
def private_network(host_programs):
    """Leave only loopback, if this user may. Otherwise the hosts' proxy setting has to do."""
    if ctypes.CDLL(None).unshare(_CLONE_NEWNET) == 0:
        subprocess.run([require_program("ip"), "link", "set", "lo", "up"], check=True)


@pytest.fixture
def model(private_network):
    model = ScriptedModel()
    yield model
    model.close()


@pytest.fixture
def lab(tmp_path_factory, host_programs, model):
    require_program("tmux")
    # The name is short because the paths of sockets inside are limited to 107 bytes.
    lab = Lab(tmp_path_factory.mktemp("lab"), host_programs, model)
    yield lab
    lab.close()
