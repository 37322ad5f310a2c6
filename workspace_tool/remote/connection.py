"""Start the far end with `ssh`, and put each way in which that can fail into one sentence."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from workspace_tool.core.credentials import TOKEN_VARIABLE
from workspace_tool.core.known_hosts import CHAT_VARIABLES
from workspace_tool.remote.address import Address
from workspace_tool.remote.protocol import (
    GREETING,
    HEARTBEAT_SECONDS,
    SILENCE_SECONDS,
    Failed,
    Link,
    Output,
    server_command,
)
from workspace_tool.version import VERSION
from wsctl_manifests.base.errors import BadInput, Refused, TryAgain, WsctlError
from wsctl_manifests.base.processes import ancestor_processes
from wsctl_manifests.base.programs import command_line, find_program
from wsctl_manifests.base.text import one_line

FORWARDED_VARIABLES = (TOKEN_VARIABLE, *CHAT_VARIABLES)
"""All that the far end takes from the agent's environment."""
# Together these stay below the 30 seconds after which a host ends a hook.
_GREETING_SECONDS = 10
ANSWER_SECONDS = 15
_EXIT_SECONDS = 3
_MAX_LINE_BYTES = 256 * 2**20
_LOG_TAIL_BYTES = 2**12
_SSH_FAILED = 255
_OPTIONS = {
    "BatchMode": "yes",
    "ConnectTimeout": 5,
    "ServerAliveInterval": HEARTBEAT_SECONDS,
    "ServerAliveCountMax": SILENCE_SECONDS // HEARTBEAT_SECONDS - 1,
    "LogLevel": "ERROR",
    # The user's settings for this host may be meant for a login.
    "ClearAllForwardings": "yes",
    "ControlMaster": "no",
    "ForwardAgent": "no",
    "ForwardX11": "no",
    "PermitLocalCommand": "no",
    "RemoteCommand": "none",
    "RequestTTY": "no",
}


class Connection:
    """A running `ssh`."""

    def __init__(self, address: Address, process: "subprocess.Popen[bytes]", log: IO[bytes]):
        assert process.stdin
        assert process.stdout
        self.link = Link(process.stdout, process.stdin, max_line_bytes=_MAX_LINE_BYTES)
        self._address, self._process, self._log = address, process, log

    def request_fields(self) -> dict[str, Any]:
        """Return what each request says about its sender."""
        variables = {name: os.environ[name] for name in FORWARDED_VARIABLES if name in os.environ}
        ancestors = ancestor_processes()
        return {"path": self._address.path, "variables": variables, "ancestors": ancestors}

    def await_greeting(self) -> None:
        """Wait for the far end to start. A login script may print other lines before it."""
        deadline, line = time.monotonic() + _GREETING_SECONDS, b""
        while GREETING not in line:
            if time.monotonic() > deadline:
                raise TimeoutError
            line = self.link.receive_line(max(0, deadline - time.monotonic()))
        version = one_line(line.rpartition(GREETING)[2].decode(errors="replace"), 40)
        if version != VERSION:
            message = f"{self._address.host} has wsctl {version}, and this machine has {VERSION}."
            raise Refused("remote-version", f"{message} Install the same version on both.")

    def output(self, timeout: float) -> str:
        """Return the far end's answer, or raise its error."""
        match self.link.receive(timeout):
            case Output(text):
                return text
            case Failed(cause):
                raise Refused("remote-failed", f"On {self._address.host}: {one_line(cause, 500)}")
        raise EOFError

    def close(self) -> None:
        """End the connection, after `ssh` has sent all that it was given."""
        self.link.stop_sending()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_SECONDS)

    def errors(self) -> str:
        """Return the end of what `ssh` and the far end have printed on stderr, as one line."""
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
        lines = self._log.read(_LOG_TAIL_BYTES).decode(errors="replace").strip().splitlines()
        return one_line(" ".join(lines[-2:]), 300)

    def why_closed(self, *, has_started: bool) -> WsctlError:
        """Return the error for a connection that has ended by itself."""
        self.close()
        host, errors = self._address.host, self.errors()
        said = f" ({errors})" if errors else ""
        if has_started:
            return TryAgain("remote-lost", f"The connection to {host} was lost{said}.")
        if self._process.returncode not in (None, _SSH_FAILED):
            message = f"wsctl {VERSION} did not start on {host}{said}. Install it there, on PATH."
            return Refused("remote-version", message)
        if "Host key verification failed" in errors:
            message = (
                f"The host key of {host} is unknown or has changed. Check it by running ssh once."
            )
            return Refused("remote-host-key", message)
        if "Permission denied (" in errors or "Too many authentication failures" in errors:
            message = f"{host} refused your key{said}. Add it to authorized_keys there."
            return Refused("remote-key-refused", message)
        return TryAgain("remote-unreachable", f"{host} cannot be reached{said}.")


@contextmanager
def connect(address: Address) -> Iterator[Connection]:
    """Yield a connection whose far end waits for a request. Raise `TryAgain` if it is lost."""
    with tempfile.TemporaryFile("a+b") as log:
        process = subprocess.Popen(
            _ssh_command(address),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            # BatchMode does not reach the ssh for a jump host, so leave that no way to ask.
            start_new_session=True,
            env={name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE}
            | {"SSH_ASKPASS_REQUIRE": "never"},
        )
        connection, has_started = Connection(address, process, log), False
        try:
            connection.await_greeting()
            has_started = True
            yield connection
            connection.close()
        except EOFError:
            raise connection.why_closed(has_started=has_started) from None
        except TimeoutError:
            message = f"{address.host} did not answer in time."
            raise TryAgain("remote-unreachable", message) from None
        finally:
            process.kill()
            process.wait()
            connection.link.stop_sending()


def _ssh_command(address: Address) -> str | list[str]:
    try:
        program = find_program("ssh", os.curdir, os.environ)
    except BadInput:
        raise BadInput("command-missing", "ssh is not on PATH. Install OpenSSH's client.") from None
    options = _OPTIONS | {"User": address.user, "Port": address.port}
    words = [f"-o{name}={value}" for name, value in options.items() if value]
    return command_line(program, [*words, "--", address.host, server_command(address.path)])
