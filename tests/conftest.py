import gc
import os
import shutil
import signal
import tempfile

import pytest
from hypothesis import HealthCheck, settings

from tests.support import FIXTURES, IS_WINDOWS, Sandbox

# Seeded and quick, unless EXAMPLES asks for a longer run on fresh input. Files are slow on Windows.
settings.register_profile(
    "seeded",
    derandomize="EXAMPLES" not in os.environ,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", "10" if IS_WINDOWS else "50")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A script's background job ignores Ctrl-C, and so would the children that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Use one worker more than there are cores, because many tests wait for a process."""
    return (os.cpu_count() or 1) + 1


def pytest_collection_finish():
    """Keep the garbage collector off the loaded modules, which each forked child would copy."""
    gc.freeze()


@pytest.fixture(autouse=True)
def no_wait_for_the_disk(monkeypatch):
    """Skip `fsync` in the tests' own process. Only a power cut would show the difference."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture(autouse=True)
def fenced_home(tmp_path_factory, monkeypatch):
    """Hide the real home folder, git settings, tmux server and wsctl variables from each test."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(
            ("WSCTL_", "PRD_", "GIT_", "GITHUB_", "XDG_", "TMUX", "CLAUDE", "CODEX")
        ):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "APPDATA"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.chdir(home)
    return home


@pytest.fixture
def tree(tmp_path):
    """An empty tree."""
    return Sandbox(tmp_path / "tree")


@pytest.fixture
def company(tmp_path):
    """A copy of the fixture company."""
    return Sandbox(shutil.copytree(FIXTURES / "company", tmp_path / "company"))


@pytest.fixture
def faults(tmp_path):
    """A copy of the tree that has one example of each finding."""
    return Sandbox(shutil.copytree(FIXTURES / "faults", tmp_path / "faults"))


@pytest.fixture
def open_tree():
    """An empty tree that another user can reach, which pytest's own folders are not."""
    top = tempfile.mkdtemp(prefix="wsctl-test-")
    os.chmod(top, 0o755)
    yield Sandbox(os.path.join(top, "tree"))
    for folder, names, _ in os.walk(top):
        for name in names:
            os.chmod(os.path.join(folder, name), 0o755)
    shutil.rmtree(top)


@pytest.fixture
def pair(tree):
    """`a` declares `b`, and `b` does not declare `a`."""
    tree.repo("a", consumes=["b"])
    tree.repo("b")
    return tree
