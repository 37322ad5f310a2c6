"""The table of commands. `--help` and "did you mean" read it without importing any command.

A target is `module:attribute` under this package. It names either a `Command`, or a group's
dict from subcommand names to their targets.
"""

from typing import NamedTuple


class CommandEntry(NamedTuple):
    """A top-level command or group."""

    target: str
    summary: str


SECTIONS: dict[str, dict[str, CommandEntry]] = {
    "The main job": {
        "destinations": CommandEntry(
            "commands.destinations:destinations", "Show which repos a repo can reach, and how."
        ),
        "audit": CommandEntry(
            "commands.audit.command:audit", "Check identity, routing and transport in every repo."
        ),
        "graph": CommandEntry("commands.graph:COMMANDS", "Export or query the routing graph."),
        "messages": CommandEntry(
            "commands.messages:COMMANDS", "Send, read and answer requests between repos."
        ),
        "exec": CommandEntry(
            "commands.exec:exec_", "Run a command in many repos, in dependency order."
        ),
        "dispatch": CommandEntry(
            "commands.dispatch:dispatch", "Start an agent in each repo that has mail to answer."
        ),
        "ui": CommandEntry("commands.ui:ui", "Watch the map, mail and work on one live page."),
    },
    "Look closer": {
        "status": CommandEntry(
            "commands.status:status_", "Show what is waiting, in both directions."
        ),
        "requests": CommandEntry(
            "commands.requests:COMMANDS", "List and close this repo's own requests."
        ),
        "repos": CommandEntry("commands.repos:repos", "List every repo in the tree."),
        "route": CommandEntry("commands.route:route", "Explain one route step by step."),
        "explain": CommandEntry(
            "commands.explain:explain", "Explain a finding code and how to fix it."
        ),
    },
    "Set up": {
        "setup": CommandEntry(
            "commands.setup:setup", "Adopt the repos, and set up your agent hosts, in one go."
        ),
        "init": CommandEntry(
            "commands.init:init", "Make a folder a repo, or adopt a folder of repos."
        ),
        "clone": CommandEntry("commands.clone:clone", "Clone the tree's repos that are missing."),
        "deps": CommandEntry("commands.deps:COMMANDS", "List and declare what a repo depends on."),
        "peers": CommandEntry(
            "commands.peers:COMMANDS", "Declare the repos that a repo may write to."
        ),
        "config": CommandEntry("commands.config:COMMANDS", "Show and change the tree's settings."),
        "schema": CommandEntry("commands.schema:schema", "Print the JSON Schema of a file format."),
    },
    "Agent hosts": {
        "install": CommandEntry("commands.install:install", "Set up an agent host to use wsctl."),
        "uninstall": CommandEntry(
            "commands.install:uninstall", "Remove wsctl from an agent host's settings."
        ),
        "mcp": CommandEntry("commands.mcp:mcp", "Serve wsctl's tools to an agent host over stdio."),
        "hook": CommandEntry(
            "commands.hook:hook", "Notify an agent of new messages. Hosts call this."
        ),
        "notes": CommandEntry(
            "commands.notes:COMMANDS", "Leave notes for whoever next works in this checkout."
        ),
    },
    "Inside a workspace": {
        "agents": CommandEntry(
            "commands.agents:COMMANDS", "Join, list, manage and message agent sessions."
        ),
        "chat": CommandEntry(
            "commands.chat:COMMANDS", "Post to and read the workspace's channels."
        ),
        "goals": CommandEntry(
            "commands.goals:COMMANDS", "Turn a plan into work that agents claim and finish."
        ),
        "contract": CommandEntry(
            "commands.contract:COMMANDS", "Export or check the workspace's contract."
        ),
    },
}
ENTRIES = {name: entry for section in SECTIONS.values() for name, entry in section.items()}
