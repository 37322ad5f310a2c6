"""`wsctl agents run`: a session that lasts as long as one command."""

import os
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from workspace_tool.core.context import Context
from workspace_tool.core.credentials import (
    ANONYMOUS,
    OPERATOR_VARIABLE,
    TOKEN_VARIABLE,
)
from workspace_tool.runtime.access import end_session, open_workspace
from workspace_tool.runtime.agents.sessions import Joined, join
from workspace_tool.runtime.model.processes import identify, pane_in
from workspace_tool.runtime.store.auth import WSCTL
from workspace_tool.runtime.store.sessions import find_session, update_session
from wsctl_manifests.base.errors import BadInput, WsctlError

_SIGNALLED = 128
# The terminal sends the first two to the command itself. The others reach only us.
_IGNORED = ("SIGINT", "SIGQUIT")
_FORWARDED = ("SIGTERM", "SIGHUP")


def run_as_agent(
    context: Context,
    command: Sequence[str],
    name: str | None = None,
    roles: Sequence[str] = (),
    *,
    announce: Callable[[Joined], None],
) -> int:
    """Join, run the command with the session's token, leave, and give the command's exit code."""
    program = _program(context, command[0])
    joined = join(context, name, roles, process=identify(os.getpid()), pane=pane_in(context.env))
    env = {key: value for key, value in context.env.items() if key != OPERATOR_VARIABLE}
    env[TOKEN_VARIABLE] = joined.token
    children: list[subprocess.Popen[bytes]] = []
    try:
        announce(joined)
        with _signals_left_to(children):
            children.append(_start([program, *command[1:]], context.cwd, env))
            _follow(context, joined, children[0].pid)
            code = children[0].wait()
    finally:
        _leave(context.reloaded(), joined)
    return code if code >= 0 else _SIGNALLED - code


def _program(context: Context, word: str) -> str:
    path = os.path.join(context.cwd, word) if os.path.dirname(word) else word
    if program := shutil.which(path, path=context.env.get("PATH")):
        return program
    hint = "Give a program on PATH, or its path, after `--`."
    raise BadInput("command-missing", f"'{word}' is not a program that can be run.", hint)


def _start(command: list[str], folder: str, env: dict[str, str]) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(command, cwd=folder, env=env)
    except OSError as failure:
        message = f"{command[0]} cannot be started: {failure.strerror}."
        raise BadInput("command-missing", message, "Check that it runs by itself.") from None


def _follow(context: Context, joined: Joined, pid: int) -> None:
    """Tie the session to the command, which outlives us if we are killed."""
    if process := identify(pid):
        with suppress(WsctlError), open_workspace(context.with_credentials(ANONYMOUS)) as (tx, _):
            update_session(tx, joined.session_id, process=process)


def _leave(context: Context, joined: Joined) -> None:
    """If this fails, the next command still sees that the process has ended."""
    with suppress(WsctlError), open_workspace(context.with_credentials(ANONYMOUS)) as (tx, _):
        session = find_session(tx, joined.session_id)
        if session and session.left_at is None:
            end_session(tx, WSCTL, session, "its command ended")


@contextmanager
def _signals_left_to(children: "list[subprocess.Popen[bytes]]") -> Iterator[None]:
    def handle(number: int, _: object) -> None:
        for child in children if signal.Signals(number).name in _FORWARDED else ():
            child.send_signal(number)

    numbers = [getattr(signal, name) for name in _IGNORED + _FORWARDED if hasattr(signal, name)]
    earlier = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
