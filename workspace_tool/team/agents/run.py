"""`wsctl agents run`: a session that lasts as long as one command."""

import os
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
from workspace_tool.team.access import end_session, open_workspace
from workspace_tool.team.agents.sessions import Joined, join
from workspace_tool.team.store.auth import WSCTL
from workspace_tool.team.store.sessions import find_session, update_session
from wsctl_manifests.base.errors import BadInput, WsctlError
from wsctl_manifests.base.processes import identify, pane_in
from wsctl_manifests.base.programs import command_line, find_program

_SIGNAL_EXIT_BASE = 128
# The terminal already sends SIGINT and SIGQUIT to the command. The others reach only wsctl.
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
    """Join, run the command with the session's token, then leave. Return its exit code."""
    program = find_program(command[0], context.cwd, context.env)
    joined = join(context, name, roles, process=identify(os.getpid()), pane=pane_in(context.env))
    env = {key: value for key, value in context.env.items() if key != OPERATOR_VARIABLE}
    env[TOKEN_VARIABLE] = joined.token
    children: list[subprocess.Popen[bytes]] = []
    try:
        announce(joined)
        with _forward_signals(children):
            children.append(_start([program, *command[1:]], context.cwd, env))
            _track_process(context, joined, children[0].pid)
            code = children[0].wait()
    finally:
        leave_after_command(context.reloaded(), joined)
    return code if code >= 0 else _SIGNAL_EXIT_BASE - code


def _start(command: list[str], folder: str, env: dict[str, str]) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(command_line(command[0], command[1:]), cwd=folder, env=env)
    except OSError as error:
        message = f"{command[0]} cannot be started: {error.strerror}."
        raise BadInput("command-missing", message, "Check that it runs without wsctl.") from None


def _track_process(context: Context, joined: Joined, pid: int) -> None:
    """Tie the session to the command's process, which survives if wsctl is killed."""
    if process := identify(pid):
        with suppress(WsctlError), open_workspace(context.with_credentials(ANONYMOUS)) as (tx, _):
            update_session(tx, joined.session_id, process=process)


def leave_after_command(context: Context, joined: Joined) -> None:
    """End the session. If this fails, the next command notices that the process has exited."""
    with suppress(WsctlError), open_workspace(context.with_credentials(ANONYMOUS)) as (tx, _):
        session = find_session(tx, joined.session_id)
        if session and session.left_at is None:
            end_session(tx, WSCTL, session, "its command ended")


@contextmanager
def _forward_signals(children: "list[subprocess.Popen[bytes]]") -> Iterator[None]:
    def handle(number: int, _: object) -> None:
        if signal.Signals(number).name in _FORWARDED:
            for child in children:
                child.send_signal(number)

    numbers = [getattr(signal, name) for name in _IGNORED + _FORWARDED if hasattr(signal, name)]
    previous = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
