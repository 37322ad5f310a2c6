"""Prove that a host's set-up works, by running what its files say."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TextIO, cast

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.core.credentials import TOKEN_VARIABLE
from workspace_tool.core.settings import ENV_DELIMITER, ENV_PREFIX
from workspace_tool.install.agents_md import AgentsBlock
from workspace_tool.install.apply import next_steps, sites_of
from workspace_tool.install.hook_entries import EVENTS, TIMEOUT_SECONDS, HookEntries
from workspace_tool.install.host_files import InstallTarget, check_host_can_read
from workspace_tool.install.hosts import Host, Switch, get_host
from workspace_tool.install.mcp_entry import VARIABLES_KEY, ServerEntry, command_line
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.text import one_line, pluralize
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.paths import is_within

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
    return f"it offers {pluralize(len(tools), 'tool')}"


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


_MISSING = "it is not installed"
# With the token, the stop hook would report the caller's own session as idle.


class Check(Struct):
    """One thing that was tried. `part` is `mcp`, a hook's event, or `instructions`."""

    repo: str | None
    part: str
    file: str
    command: str | None = None
    ok: bool = False
    detail: str = _MISSING


class HostChecked(Report):
    """Whether all that is configured runs, and what only the user can do."""

    host: str
    ok: bool
    checks: list[Check]
    next_steps: list[str]


def check_host(context: Context, name: str, *, all_repos: bool = False) -> HostChecked:
    """Run a host's configured commands. No file of the host is changed."""
    host = get_host(name)
    checks: list[Check] = []
    findings: list[Finding] = []
    tree = _tree_meant(context) if host.is_per_user else None
    for site in sites_of(context, host, all_repos=all_repos):
        checks.append(_check_server(host, site, tree, findings))
        if isinstance(host.briefing, HookEntries):
            checks += _check_hooks(host.briefing, host.hooks_switch, site)
        elif host.briefing:
            checks.append(_check_block(host.briefing, site))
    steps = next_steps(context, host)
    if any(check.detail == _MISSING for check in checks):
        steps.insert(0, f"Run `wsctl install {name}{' --all' if all_repos else ''}`.")
    elif host.is_per_user and not checks[0].ok:
        steps.insert(0, f"Run `wsctl install {name}` in the tree that it should serve.")
    return HostChecked(name, all(check.ok for check in checks), checks, steps, findings=findings)


def _tree_meant(context: Context) -> str | None:
    """What a server for a whole tree has to cover. Asked from nowhere special, any tree will do."""
    if context.current_repo and not context.is_root_given:
        return context.current_repo.path
    return context.root if context.is_root_given or context.tree_file else None


def _check_server(
    host: Host, site: InstallTarget, tree: str | None, findings: list[Finding]
) -> Check:
    server = host.server

    def attempt(check: Check, editor: Editor) -> str:
        check_host_can_read(editor, allows_comments=server.allows_comments)
        if (entry := server.configured(editor)) is None:
            raise Failed(_MISSING)
        words = command_line(entry)
        check.command = shlex.join(words)
        if entry.get("enabled") is False or entry.get("disabled") is True:
            raise Failed("the entry is switched off")
        _check_is_on(host.server_switch, site)
        env = _server_env(server, entry, site)
        findings.extend(_withheld(env, site, editor.path))
        if "${workspaceFolder}" in command_line(server.entry):
            words = [word.replace("${workspaceFolder}", site.folder) for word in words]
        return probe_server(words, site.folder, env, site.repo, tree)

    return _tried(Check(site.repo, "mcp", server.path(site)), attempt)


def _check_hooks(hooks: HookEntries, switch: Switch | None, site: InstallTarget) -> Iterator[Check]:
    def attempt(check: Check, editor: Editor) -> str:
        check_host_can_read(editor)
        check.command = hooks.configured(editor, check.part)
        if check.command is None:
            raise Failed(_MISSING)
        _check_is_on(switch, site)
        env = {**_env(site), "CLAUDE_PROJECT_DIR": site.folder}
        return probe_hook(check.command, check.part, site.folder, env)

    return (_tried(Check(site.repo, event, hooks.path(site)), attempt) for event in EVENTS)


def _check_block(block: AgentsBlock, site: InstallTarget) -> Check:
    def attempt(check: Check, editor: Editor) -> str:
        if not block.is_in(editor):
            raise Failed(_MISSING)
        return "AGENTS.md has wsctl's block"

    return _tried(Check(site.repo, "instructions", block.path(site)), attempt)


def _check_is_on(switch: Switch | None, site: InstallTarget) -> None:
    if switch and (cause := switch.why_off(site)):
        raise Failed(cause)


def _tried(check: Check, attempt: Callable[[Check, Editor], str]) -> Check:
    try:
        check.detail, check.ok = attempt(check, Editor(check.file)), True
    except (Failed, BadInput) as failure:
        check.detail = str(failure)
    return check


def _env(site: InstallTarget) -> dict[str, str]:
    return {name: value for name, value in site.env.items() if name != TOKEN_VARIABLE}


def _server_env(server: ServerEntry, entry: dict[str, Any], site: InstallTarget) -> dict[str, str]:
    """Codex passes on only the variables that it is told to, and a desktop app has no shell's."""
    env = _env(site)
    if VARIABLES_KEY in server.entry or site.repo is None:
        named = entry.get(VARIABLES_KEY)
        passed = ["PATH", *(named if isinstance(named, list) else ())]
        env = {name: value for name, value in env.items() if name in passed}
    own = entry.get("env") or entry.get("environment")
    return env | {name: str(own[name]) for name in own} if isinstance(own, dict) else env


def _withheld(env: dict[str, str], site: InstallTarget, file: str) -> Iterator[Finding]:
    for name in sorted(site.env.keys() - env.keys()):
        if name.startswith(ENV_PREFIX) and ENV_DELIMITER in name:
            message = f"{name} is set here, but the host does not pass it on to the server."
            hint = "Put the setting in wsctl.toml with `wsctl config set`."
            yield Finding("host-variable-withheld", "warning", site.repo, message, hint, file)
