"""The hooks on the agent's machine, for a repo whose mail is on another."""

import json
import os
import sys
import time
from contextlib import suppress

from workspace_tool.core.remotes import project_folder
from workspace_tool.hooks.payload import HookCall
from workspace_tool.remote.address import parse_address
from workspace_tool.remote.connection import ANSWER_SECONDS, Connection, connect
from workspace_tool.remote.protocol import HEARTBEAT_SECONDS, Heartbeat, HookRequest, Shown
from workspace_tool.remote.watchers import WatcherRecord
from workspace_tool.waking.turns import modified
from wsctl_manifests.base.errors import TryAgain, WsctlError
from wsctl_manifests.base.processes import ancestor_processes

# The far end looks only for the heading of a wake, which is at the start.
_MAX_PROMPT_CHARACTERS = 2**16
_TICK_SECONDS = 1
_MAX_PAUSE_SECONDS = 60


def run_remote_hook(event: str, call: HookCall, host_name: str) -> int:
    """Run a hook at the far end, and return its exit code."""
    if event == "watch":
        with suppress(KeyboardInterrupt):
            return _RemoteWatch(call, host_name).run()
    else:
        _print_output(event, call)
    return 0


def _print_output(event: str, call: HookCall) -> None:
    try:
        with connect(parse_address(call.remote)) as connection:
            _send_request(connection, event, call)
            if output := connection.output(ANSWER_SECONDS):
                print(output, flush=True)
                connection.link.send(Shown())
            connection.close()
            if errors := connection.errors():
                print(errors, file=sys.stderr)
    except WsctlError as error:
        if event != "stop":  # Hosts hide the stderr of a hook that exits with 0.
            print(json.dumps({"systemMessage": f"wsctl: {error}"}), flush=True)
        raise


def _send_request(connection: Connection, event: str, call: HookCall, host: str = "") -> None:
    payload = {
        "hook_event_name": call.event_name,
        "session_id": call.session_id,
        "prompt": call.prompt[:_MAX_PROMPT_CHARACTERS],
        "source": call.source,
        "transcript_path": call.transcript,
        "stop_hook_active": call.stop_hook_active,
    }
    # The two clocks may differ, so the request holds an age and not a time.
    age, fields = time.time() - call.at, connection.request_fields()
    request = HookRequest(event=event, payload=json.dumps(payload), age=age, host=host, **fields)
    connection.link.send(request)


class _RemoteWatch:
    """A watcher whose far end decides when to wake. It connects again only after a loss."""

    def __init__(self, call: HookCall, host_name: str) -> None:
        from workspace_tool.hosts.wake import host_to_wake  # The other hooks need no host.

        self._call, self._host = call, host_to_wake(host_name)
        self._address = parse_address(call.remote)
        self._host_process = next(iter(ancestor_processes()), None)
        self._record = WatcherRecord(call.start, host_name, call.session_id)

    def run(self) -> int:
        """Wait until there is something to wake the session for. Return the hook's exit code."""
        from workspace_tool.hosts.wake import should_watch

        folder = project_folder(self._call.start, os.environ)
        if not should_watch(self._host, folder, self._call.session_id):
            return 0
        self._record.save()
        pause = _TICK_SECONDS
        while True:
            began, code = time.monotonic(), None
            # A loss is not reported, because some hosts put all of stderr into the wake's prompt.
            with suppress(TryAgain), connect(self._address) as connection:
                code = self._watch(connection)
            if code is not None:
                return code
            has_lasted = time.monotonic() - began > _MAX_PAUSE_SECONDS
            pause = _TICK_SECONDS if has_lasted else min(2 * pause, _MAX_PAUSE_SECONDS)
            for _ in range(pause // _TICK_SECONDS):
                time.sleep(_TICK_SECONDS)
                if not self._is_wanted() or self._record.is_replaced():
                    return 0

    def _watch(self, connection: Connection) -> int:
        call = self._call
        _send_request(connection, "watch", call, self._host.name)
        sent_at, written_at = time.monotonic(), modified(call.transcript)
        while self._is_wanted():
            try:
                prompt = connection.output(_TICK_SECONDS)
            except TimeoutError:
                if time.monotonic() - sent_at >= HEARTBEAT_SECONDS:
                    before, written_at = written_at, modified(call.transcript)
                    connection.link.send(Heartbeat(is_working=written_at != before))
                    sent_at = time.monotonic()
                continue
            if not prompt:
                return 0
            code = self._host.waker.start_turn(call.session_id, call.start, prompt)
            connection.link.send(Shown())
            return code
        return 0

    def _is_wanted(self) -> bool:
        has_host = not self._host_process or self._host_process.is_running() is not False
        return has_host and not self._record.is_stopped()
