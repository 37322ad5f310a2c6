"""A FIFO in the place of any file that wsctl reads or writes stops no command and no hook."""

import os
import shutil
import signal
from contextlib import suppress
from unittest import mock

import pytest

from tests.support import Sandbox, needs_posix
from workspace_tool.hooks.main import respond
from workspace_tool.hooks.payload import HookCall
from wsctl_manifests.base import atomic
from wsctl_manifests.base.errors import WsctlError

pytestmark = [pytest.mark.slow, needs_posix("FIFOs")]

OPERATOR = {"WSCTL_OPERATOR": "1"}
SEND = ("messages", "send", "--to", "b", "-s", "Subject", "--body")
COMMANDS = [
    ("a", *SEND, "more"),
    ("b", "messages", "reply", "REQ-001", "--body", "again"),
    ("b", "chat", "log"),
    (".", "audit"),
    ("b", "uninstall", "claude-code"),
]


class Hung(BaseException):
    pass


@pytest.fixture
def busy(tree):
    """A tree with one of each kind of file."""
    tree.write("wsctl.toml", '[workspaces.w]\nsubstrate = "embedded"\n')
    tree.repo("a", consumes=["b"], workspace="w")
    tree.repo("b", provides=["a"], workspace="w")
    for name in ("package.json", "CODEOWNERS", ".gitignore"):
        tree.write(f"b/{name}", "{}")
    tree.json("a", *SEND, "first")
    tree.json("b", "messages", "reply", "REQ-001", "--body", "answer")
    tree.json("a", *SEND, "second")
    tree.json("b", "agents", "join")
    tree.write("b/.mcp.json", "{ }")
    tree.json("b", "install", "claude-code")
    run_hooks(tree)
    return tree


def run_hooks(tree):
    for event in ("prompt", "session-start", "stop"):
        respond(event, HookCall({"session_id": "s", "cwd": str(tree / "b")}))


def test_no_command_waits_for_a_fifo(busy, tmp_path):
    def give_up(*_):
        raise Hung(name)

    names = [name for name, content in busy.snapshot().items() if content is not None]
    assert len(names) > 25
    previous = signal.signal(signal.SIGALRM, give_up)
    try:
        for number, name in enumerate(names):
            tree = Sandbox(shutil.copytree(busy.root, tmp_path / str(number)))
            os.unlink(tree / name)
            os.mkfifo(tree / name)
            signal.alarm(60)
            with mock.patch.object(atomic, "_sync"):
                with suppress(WsctlError):  # `run_hook` prints it, and exits with 0.
                    run_hooks(tree)
                for at, *arguments in COMMANDS:
                    outcome = tree.run(at, *arguments, env=OPERATOR)
                    assert "internal-error" not in outcome.err, (name, arguments)
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, previous)
