"""`wsctl serve-remote`: the far end of an agent on another machine.

It serves one MCP session or one hook, for one repo. The agent's machine is not trusted to choose a
folder, a file, a variable, a program or another repo's session.
"""

import json
import os
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from workspace_tool.core.context import SERVED_REPO_VARIABLE, Context, PendingMark
from workspace_tool.core.credentials import OPERATOR_VARIABLE
from workspace_tool.core.known_hosts import KNOWN_HOSTS
from workspace_tool.core.remotes import REMOTE_VARIABLE
from workspace_tool.hooks.announced import AnnouncedMail
from workspace_tool.hooks.main import EVENT_NAMES, respond
from workspace_tool.hooks.payload import HookCall
from workspace_tool.remote.connection import FORWARDED_VARIABLES
from workspace_tool.remote.protocol import (
    GREETING,
    SILENCE_SECONDS,
    Failed,
    Heartbeat,
    HookRequest,
    Input,
    Link,
    McpRequest,
    Message,
    Output,
    Request,
    Shown,
)
from workspace_tool.version import VERSION
from workspace_tool.waking.turns import session_folder
from wsctl_manifests.base.errors import BadInput, NotFound, Refused, WsctlError, as_wsctl_error
from wsctl_manifests.base.processes import stand_in_for
from wsctl_manifests.repo.paths import real_path

_MAX_LINE_BYTES = 4 * 2**20
# A login script may have set these. They would describe a session on this machine.
_LOCAL_VARIABLES = (
    OPERATOR_VARIABLE,
    "TMUX",
    "TMUX_PANE",
    *FORWARDED_VARIABLES,
    *(host.project_variable for host in KNOWN_HOSTS.values() if host.project_variable),
)


def serve_remote(path: str) -> None:
    """Serve the request on stdin, for the repo at `path`."""
    # Private descriptors, so that the MCP server can be given another stdin.
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    link = Link(reader, writer, max_line_bytes=_MAX_LINE_BYTES)
    link.send_line(GREETING + VERSION.encode())
    request = next(_messages(link), None)
    if not isinstance(request, Request):
        hint = "Set up the agent's machine with `wsctl install HOST --remote ADDRESS`."
        raise BadInput("usage", "This command serves only wsctl's MCP tools and hooks.", hint)
    try:
        context = _act_for(request, path)
        if isinstance(request, McpRequest):
            _serve_mcp(link, context)
        elif request.event == "watch":
            _serve_watcher(link, _hook_call(request, context), request.host)
        else:
            _serve_hook(link, _hook_call(request, context), request.event)
    except Exception as failure:
        link.send(Failed(str(as_wsctl_error(failure))))


def _messages(link: Link) -> Iterator[Message]:
    """Yield what the agent's machine sends, until the connection is closed or falls silent."""
    with suppress(EOFError, TimeoutError):
        while True:
            yield link.receive(SILENCE_SECONDS)


def _act_for(request: Request, path: str) -> Context:
    """Make this process stand in for the one that sent the request."""
    for name in _LOCAL_VARIABLES:
        os.environ.pop(name, None)
    for name in request.variables.keys() & FORWARDED_VARIABLES:
        os.environ[name] = request.variables[name]
    os.environ[REMOTE_VARIABLE] = ""
    stand_in_for(request.ancestors)
    context = Context(path)
    if real_path(os.path.expanduser(request.path)) != context.cwd:
        raise Refused("not-permitted", f"This key reaches only {path}, and not {request.path}.")
    if context.checkout is None:
        raise NotFound("not-in-repo", f"{context.cwd} is not a repo. Run `wsctl init` in it.")
    os.environ[SERVED_REPO_VARIABLE] = context.repo.id
    os.chdir(context.cwd)
    return context


def _hook_call(request: HookRequest, context: Context) -> HookCall:
    call = HookCall(json.loads(request.payload) | {"cwd": context.cwd})
    call.at = time.time() - max(0, request.age)
    assert call.checkout
    if call.transcript:  # That file is on the agent's machine, so heartbeats touch this one.
        folder = session_folder(call.checkout.paths, call.session_id)
        call.transcript = os.path.join(folder, "transcript")
    return call


def _serve_hook(link: Link, call: HookCall, event: str) -> None:
    """Run a hook. If its output does not reach the host, the next hook says the same again."""
    if event not in EVENT_NAMES:
        raise BadInput("usage", "There is no such hook.")
    assert call.checkout
    announced = AnnouncedMail(call.checkout.mail_locations, call.session_id)
    before = announced.names()
    output = respond(event, call)
    link.send(Output(json.dumps(output) if output else ""))
    if output and not isinstance(next(_messages(link), None), Shown):
        announced.save(before)
        if call.retract_events:
            call.retract_events()


def _serve_watcher(link: Link, call: HookCall, host_name: str) -> None:
    """Watch as for a local session, but leave the start of the turn to the agent's machine."""
    from workspace_tool.hooks.watch.main import Watch
    from workspace_tool.hosts.host import Waker
    from workspace_tool.hosts.wake import host_to_wake

    was_shown: queue.SimpleQueue[bool] = queue.SimpleQueue()
    is_lost = threading.Event()

    def listen() -> None:
        for message in _messages(link):
            if isinstance(message, Shown):
                was_shown.put(True)
            elif isinstance(message, Heartbeat) and message.is_working and call.transcript:
                with suppress(OSError):
                    Path(call.transcript).touch()
        is_lost.set()
        was_shown.put(False)

    def start_turn(session_id: str, folder: str, prompt: str) -> int:
        link.send(Output(prompt))
        if not was_shown.get():
            raise ConnectionError("the wake was not confirmed")
        return 0

    threading.Thread(target=listen, daemon=True).start()
    host = replace(host_to_wake(host_name), waker=Waker(start_turn))
    with suppress(ConnectionError):
        Watch(call, host, is_lost).run()
    # A machine that was only paused must find the connection closed, so that it connects again.
    if not is_lost.is_set():
        link.send(Output())


def _serve_mcp(link: Link, context: Context) -> None:
    """Run the MCP server. What a tool has shown is marked as read when the host has it."""
    from workspace_tool.mcp_server.server import serve

    marks: dict[str, list[PendingMark]] = {}
    server_input, pipe = os.pipe()
    os.dup2(server_input, 0)
    os.close(server_input)

    def listen() -> None:
        with suppress(OSError), open(pipe, "wb") as to_server:
            for message in _messages(link):
                if isinstance(message, Input):
                    to_server.write(message.data)
                    to_server.flush()
                elif isinstance(message, Shown):
                    for mark in marks.pop(message.id, ()):
                        with suppress(WsctlError, OSError):  # It stays unread.
                            mark.apply()

    threading.Thread(target=listen, daemon=True).start()
    link.send(Output())
    serve(context, marks)
