"""Run a configured command as its host would. Each gives what it saw, or raises `Failed`."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any, TextIO, cast

from workspace_tool.hosts.install.hook_entries import TIMEOUT_SECONDS
from wsctl_manifests.base.text import counted, one_line
from wsctl_manifests.places import is_within

_TELLING_TOOL = "messages_send"
_EVENT_FIELDS: dict[str, dict[str, object]] = {
    "SessionStart": {"source": "startup"},
    "UserPromptSubmit": {"prompt": ""},
    "Stop": {"stop_hook_active": False},
}


class Failed(Exception):
    """Why the host would get nothing from a command."""


def probe_server(
    words: Sequence[str], folder: str, env: Mapping[str, str], repo: str | None, tree: str | None
) -> str:
    """Start an MCP server, list its tools, and see that it serves this repo id or tree."""
    import anyio

    if not words:
        raise Failed("the entry has no command")
    program = os.path.join(folder, words[0]) if os.path.dirname(words[0]) else words[0]
    found = shutil.which(program, path=env.get("PATH", os.defpath))
    if found is None:
        raise Failed(f"{words[0]} is not {'a program' if os.path.dirname(program) else 'on PATH'}")
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        try:
            stream = cast(TextIO, log)  # On Windows it is a wrapper.
            tools, answer = anyio.run(_ask, [found, *words[1:]], folder, env, stream)
        except Exception:  # the SDK wraps a dead or silent server in groups of many kinds
            log.seek(0)
            raise Failed(_because("it did not complete the MCP handshake", log.read())) from None
    if _TELLING_TOOL not in tools:
        raise Failed(f"it answers, but has no tool called {_TELLING_TOOL}")
    if fault := _wrong_place(answer, repo, tree):
        raise Failed(fault)
    return f"it offers {counted(len(tools), 'tool')}"


def probe_hook(command: str, event: str, folder: str, env: Mapping[str, str]) -> str:
    """Run a hook through the shell, with the JSON that a host gives it."""
    given = {"session_id": "wsctl-check", "cwd": folder, "hook_event_name": event}
    try:
        done = subprocess.run(
            command,
            shell=True,
            cwd=folder,
            env=env,
            input=json.dumps({**given, **_EVENT_FIELDS[event]}),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise Failed(f"it did not end within {TIMEOUT_SECONDS} seconds") from None
    except ValueError:
        raise Failed("it is not a command line") from None
    # wsctl's hooks exit 0 even in trouble, and say so only on stderr.
    if done.returncode or done.stderr.strip():
        what = f"it exited with {done.returncode}" if done.returncode else "it reported trouble"
        raise Failed(_because(what, done.stderr))
    if not done.stdout.strip():
        return "it has nothing to report"
    try:
        json.loads(done.stdout)
    except ValueError:
        raise Failed(_because("its output is not JSON", done.stdout)) from None
    return "it has news for the agent"


def _wrong_place(answer: dict[str, Any], repo: str | None, tree: str | None) -> str | None:
    if "error" in answer:
        return _because("its tools refuse", answer["error"]["message"])
    if "repo" in answer or "root" not in answer:
        is_right = repo in (None, answer.get("repo"))
        return None if is_right else f"it acts as {answer.get('repo')}, not as {repo}"
    served, root = [found["id"] for found in answer["repos"]], answer["root"]
    if not served:
        return f"it finds no repo under {root}"
    if (repo and repo not in served) or (tree and not is_within(tree, root)):
        return f"it serves {root}, which does not hold {repo or tree}"
    return None


async def _ask(
    words: Sequence[str], folder: str, env: Mapping[str, str], log: TextIO
) -> tuple[list[str], dict[str, Any]]:
    """The names of the tools, and the result of a read-only one that says whom they serve."""
    import anyio
    from mcp import ClientSession, StdioServerParameters, stdio_client

    server = StdioServerParameters(command=words[0], args=[*words[1:]], env={**env}, cwd=folder)
    with anyio.fail_after(TIMEOUT_SECONDS):
        async with stdio_client(server, log) as streams, ClientSession(*streams) as session:
            await session.initialize()
            tools = [tool.name for tool in (await session.list_tools()).tools]
            if _TELLING_TOOL not in tools:
                return tools, {}
            result = await session.call_tool("repos" if "repos" in tools else "destinations")
            return tools, result.structured_content or {}


def _because(what: str, output: str) -> str:
    cause = output.strip().splitlines()[-1] if "Traceback" in output else output
    return f"{what}: {one_line(cause, 300)}" if cause.strip() else what
