"""Run an MCP server or a hook the way a host does, and report whether it works."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any, TextIO, cast

from workspace_tool.hosts.entries.hook_entries import TIMEOUT_SECONDS
from wsctl_manifests.base.bounded import LimitExceeded
from wsctl_manifests.base.capture import capture
from wsctl_manifests.base.text import one_line, pluralize
from wsctl_manifests.repo.paths import is_within

_REQUIRED_TOOL = "messages_send"
_LOG_TAIL_BYTES = 2**16
_EVENT_FIELDS: dict[str, dict[str, object]] = {
    "SessionStart": {"source": "startup"},
    "UserPromptSubmit": {"prompt": ""},
    "Stop": {"stop_hook_active": False},
    "BeforeAgent": {"prompt": ""},
    "AfterAgent": {"stop_hook_active": False},
}


class ProbeFailed(Exception):
    """A configured command would not work in the host. The message says why."""


class ProbeSkipped(Exception):
    """A configured command was not run, because it may be a clone's code."""


def probe_server(
    argv: Sequence[str], folder: str, env: Mapping[str, str], repo: str | None, tree: str | None
) -> str:
    """Start an MCP server, list its tools, and verify that it serves this repo or tree."""
    import anyio

    if not argv:
        raise ProbeFailed("the entry has no command")
    program = os.path.join(folder, argv[0]) if os.path.dirname(argv[0]) else argv[0]
    found = shutil.which(program, path=env.get("PATH", os.defpath))
    if found is None:
        raise ProbeFailed(
            f"{argv[0]} is not {'a program' if os.path.dirname(program) else 'on PATH'}"
        )
    with tempfile.TemporaryFile() as log:
        try:
            stream = cast(TextIO, log)  # The SDK only passes its descriptor on.
            tools, result = anyio.run(_query_server, [found, *argv[1:]], folder, env, stream)
        except Exception:  # The SDK raises many kinds of exception group for a dead server.
            log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
            tail = log.read(_LOG_TAIL_BYTES).decode(errors="replace")
            raise ProbeFailed(_with_output("it did not complete the MCP handshake", tail)) from None
    if _REQUIRED_TOOL not in tools:
        raise ProbeFailed(f"it responds, but has no tool named {_REQUIRED_TOOL}")
    if mismatch := _describe_mismatch(result, repo, tree):
        raise ProbeFailed(mismatch)
    return f"it offers {pluralize(len(tools), 'tool')}"


def probe_hook(command: str | list[str], event: str, folder: str, env: Mapping[str, str]) -> str:
    """Run a hook with the JSON payload that a host sends. A string goes to the system's shell."""
    payload = {"session_id": "wsctl-check", "cwd": folder, "hook_event_name": event}
    try:
        process = capture(
            command,
            shell=isinstance(command, str),
            cwd=folder,
            env=env,
            stdin=json.dumps({**payload, **_EVENT_FIELDS[event]}).encode(),
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise ProbeFailed(f"it did not exit within {TIMEOUT_SECONDS} seconds") from None
    except LimitExceeded as error:
        raise ProbeFailed(f"its output was not read: {error.strerror}") from None
    except ValueError:
        raise ProbeFailed("it is not a command line") from None
    stdout, stderr = (data.decode(errors="replace") for data in (process.stdout, process.stderr))
    # wsctl's hooks always exit 0, and report errors only on stderr.
    if process.returncode or stderr.strip():
        summary = (
            f"it exited with {process.returncode}" if process.returncode else "it reported an error"
        )
        raise ProbeFailed(_with_output(summary, stderr))
    if not stdout.strip():
        return "it has nothing to report"
    try:
        json.loads(stdout)
    except ValueError:
        raise ProbeFailed(_with_output("its output is not JSON", stdout)) from None
    return "it has context for the agent"


def _describe_mismatch(result: dict[str, Any], repo: str | None, tree: str | None) -> str | None:
    if "error" in result:
        return _with_output("its tools return an error", result["error"]["message"])
    if "repo" in result or "root" not in result:
        matches = repo in (None, result.get("repo"))
        return None if matches else f"it acts as {result.get('repo')}, not as {repo}"
    served, root = [found["id"] for found in result["repos"]], result["root"]
    if not served:
        return f"it finds no repo under {root}"
    if (repo and repo not in served) or (tree and not is_within(tree, root)):
        return f"it serves {root}, which does not contain {repo or tree}"
    return None


async def _query_server(
    argv: Sequence[str], folder: str, env: Mapping[str, str], log: TextIO
) -> tuple[list[str], dict[str, Any]]:
    """Return the tool names, and the result of a read-only tool that names the repo or tree."""
    import anyio
    from mcp import ClientSession, StdioServerParameters, stdio_client

    server = StdioServerParameters(command=argv[0], args=[*argv[1:]], env={**env}, cwd=folder)
    with anyio.fail_after(TIMEOUT_SECONDS):
        async with stdio_client(server, log) as streams, ClientSession(*streams) as session:
            await session.initialize()
            tools = [tool.name for tool in (await session.list_tools()).tools]
            if _REQUIRED_TOOL not in tools:
                return tools, {}
            result = await session.call_tool("repos" if "repos" in tools else "destinations")
            return tools, result.structured_content or {}


def _with_output(summary: str, output: str) -> str:
    cause = output.strip().splitlines()[-1] if "Traceback" in output else output
    return f"{summary}: {one_line(cause, 300)}" if cause.strip() else summary
