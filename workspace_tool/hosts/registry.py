"""Find a host by what the user typed."""

import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from workspace_tool.core.known_hosts import KNOWN_HOSTS
from workspace_tool.hosts.headless import Headless, Launch
from workspace_tool.hosts.host import Host
from workspace_tool.hosts.supported import load_host
from wsctl_manifests.base.errors import BadInput, did_you_mean
from wsctl_manifests.base.programs import find_program

HOSTS = {name: load_host(name) for name in KNOWN_HOSTS}
HEADLESS_HOSTS = {name: host.headless for name, host in HOSTS.items() if host.headless}


def get_host(name: str) -> Host:
    """Return a host by name, or raise `BadInput`."""
    if name not in HOSTS:
        hint = f"{did_you_mean(name, HOSTS)}The hosts are {', '.join(HOSTS)}."
        raise BadInput("host-unknown", f"Unknown host '{name}'.", hint)
    return HOSTS[name]


def choose_host(name: str | None, command: Sequence[str], cwd: str) -> Headless:
    """Return the host of that name, or one that runs the command that the user typed in `cwd`."""
    names = ", ".join(HEADLESS_HOSTS)
    if (name is None) == (not command):
        message = "Pass either --host HOST, or a command after `--`."
        raise BadInput("usage", message, f"The hosts are {names}.")
    if name is None:
        program, *arguments = command
        if os.path.dirname(program):
            with suppress(BadInput):  # If it is not here, each repo may have its own.
                program = find_program(program, cwd, {})
        return Headless(lambda _: Launch([program, *arguments]))
    if name not in HEADLESS_HOSTS:
        hint = f"{did_you_mean(name, HEADLESS_HOSTS)}Use one of {names}, or a command after `--`."
        raise BadInput("host-unknown", f"dispatch cannot start the host '{name}'.", hint)
    return HEADLESS_HOSTS[name]


def find_headless_host(env: Mapping[str, str]) -> str | None:
    """Return a host that is installed here, and that can be started without a terminal."""
    path = env.get("PATH", "")
    installed = (n for n in HEADLESS_HOSTS if shutil.which(KNOWN_HOSTS[n].program or n, path=path))
    return next(installed, None)


def session_command(command: Sequence[str], cwd: str, env: Mapping[str, str]) -> list[str]:
    """Return a command for `agents run`, with the options that its host needs, if it starts one."""
    for name, host in HOSTS.items():
        if host.session_options and Path(command[0]).stem.lower() == KNOWN_HOSTS[name].program:
            options = host.session_options(find_program(command[0], cwd, env), command, env)
            return [command[0], *options, *command[1:]]
    return list(command)
