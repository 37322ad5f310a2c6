"""Decide which tools to offer, and run them. Every call rereads the disk."""

import os
import threading
from collections import defaultdict
from contextlib import suppress
from typing import Any

import msgspec

from workspace_tool.core.context import Context, PendingMark
from workspace_tool.core.known_hosts import DAEMON_CHAT_VARIABLES
from workspace_tool.map.repos import list_repos
from workspace_tool.mcp_server.tool import Call, Tool
from workspace_tool.mcp_server.tools import agents, direct, goals, messages, notes
from workspace_tool.mcp_server.tools import map as map_tools
from workspace_tool.messages.storage.unread import count_unread
from workspace_tool.team.notes.folder import notes_folder
from wsctl_manifests.base.errors import BadInput, NotFound, WsctlError, did_you_mean
from wsctl_manifests.base.hints import acting_in

_REPO_ARGUMENT = {"type": "string", "description": "The repo to act as; an id from repos"}


def repos(call: Call) -> object:
    """List the repos of the tree. Every other tool needs one of these ids as `repo`."""
    return list_repos(call.context)


REPOS_TOOL = Tool(repos, read_only=True)
_RUNTIME_TOOLS = [*agents.TOOLS, *direct.TOOLS, *goals.TOOLS]
EVERY_TOOL = {t.name: t for t in (*messages.TOOLS, *map_tools.TOOLS, *notes.TOOLS, *_RUNTIME_TOOLS)}


class ToolRegistry:
    """One server's tools, for the repo in which it started or for a whole tree."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.is_for_tree = context.is_root_given
        self._memory_by_repo: dict[str, dict[str, str]] = defaultdict(dict)

    def offered(self) -> list[Tool]:
        """Return the tools that the current configuration supports."""
        context = self._context.reloaded()
        contexts = [context]
        if self.is_for_tree:
            with suppress(WsctlError):
                tree = context.without_repo()
                contexts = [tree.with_repo(repo) for repo in tree.scan.repos]
        return [
            *([REPOS_TOOL] if self.is_for_tree else []),
            *messages.TOOLS,
            *map_tools.TOOLS,
            *(notes.TOOLS if any(map(_has_notes, contexts)) else []),
            *(_RUNTIME_TOOLS if any(map(_has_runtime, contexts)) else []),
        ]

    def schema_of(self, tool: Tool) -> dict[str, Any]:
        """Return a tool's input schema. A tree-wide server adds a required `repo` argument."""
        if not self.is_for_tree or tool is REPOS_TOOL:
            return tool.schema
        properties = {"repo": _REPO_ARGUMENT, **tool.schema["properties"]}
        required = ["repo", *tool.schema.get("required", [])]
        return tool.schema | {"properties": properties, "required": required}

    def call(
        self,
        name: str,
        arguments: dict[str, Any],
        cancelled: threading.Event,
        host_session: str | None = None,
        pending_marks: list[PendingMark] | None = None,
    ) -> Any:
        """Run a tool. Return its JSON result, plus the current repo and its unread counts."""
        if name == REPOS_TOOL.name and self.is_for_tree:
            return msgspec.to_builtins(REPOS_TOOL(Call(self._context.reloaded()), arguments))
        if name not in EVERY_TOOL:
            hint = did_you_mean(name, (tool.name for tool in self.offered())) + "List the tools."
            raise NotFound("tool-unknown", f"There is no tool '{name}'.", hint)
        arguments = dict(arguments)
        context = self._context.reloaded()
        if host_session:
            context.env = {**context.env, **dict.fromkeys(DAEMON_CHAT_VARIABLES, host_session)}
        if self.is_for_tree:
            context = self._context_for_repo(context, arguments.pop("repo", None))
        repo = context.current_repo
        if repo is None and EVERY_TOOL[name] not in notes.TOOLS:
            message = f"This server was started in {context.cwd}, which is not in a repo."
            hint = "Ask the user to start it in a repo, or with --root PATH for a whole tree."
            raise NotFound("not-in-repo", message, hint)
        memory = self._memory_by_repo[repo.path if repo else ""]
        context = context.with_credentials(agents.session_credentials(memory, context.env))
        context.pending_marks = pending_marks
        call = Call(context, memory, cancelled, host_session)
        with acting_in(context.cwd):
            result = msgspec.to_builtins(EVERY_TOOL[name](call, arguments))
        return {"repo": repo.id if repo else None, **result, "waiting": _count_waiting(call)}

    def _context_for_repo(self, context: Context, name: object) -> Context:
        tree = context.without_repo()
        if not isinstance(name, str):
            message = "`repo` is required: this server covers a whole tree."
            raise BadInput("usage", message, "The repos tool lists the ids.")
        repo = tree.scan.one(name)
        if repo not in tree.scan:
            message = f"{name} is not in the tree at {tree.root}."
            raise NotFound("repo-unknown", message, "The repos tool lists the ids.")
        return Context(repo.path, tree.root, env=context.env, clock=context.clock)


def _count_waiting(call: Call) -> dict[str, int]:
    checkout = call.context.checkout
    waiting = {"unread": count_unread(checkout.mail_locations) if checkout else 0}
    if _has_runtime(call.context):
        waiting["deliveries"] = agents.waiting_deliveries(call)
    for mark in call.context.pending_marks or ():
        waiting[mark.counter] = max(0, waiting[mark.counter] - mark.number)
    return waiting


def _has_notes(context: Context) -> bool:
    try:
        return os.path.isdir(notes_folder(context))
    except WsctlError:
        return False


def _has_runtime(context: Context) -> bool:
    repo = context.current_repo
    if repo is None or repo.workspace is None:
        return False
    try:
        return context.settings.workspace(repo.workspace).substrate == "embedded"
    except WsctlError:
        return False
