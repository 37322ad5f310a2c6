"""Every command, so that `--help` and "did you mean" need import none of them.

A target is `module:attribute` under this package. It names a `Command`, or a group's own
table from each subcommand to its target.
"""

from typing import NamedTuple


class CommandEntry(NamedTuple):
    """A top-level command or group."""

    target: str
    summary: str


SECTIONS: dict[str, dict[str, CommandEntry]] = {
    "The main job": {
        "destinations": CommandEntry(
            "commands.destinations:destinations", "Show whom a repo can reach, and how."
        ),
        "audit": CommandEntry(
            "commands.audit:audit", "Check identity, routing and transport in every repo."
        ),
        "graph": CommandEntry(
            "commands.graph:COMMANDS", "Export the routing graph, or ask it a question."
        ),
        "messages": CommandEntry(
            "commands.messages:COMMANDS", "Send, read and answer requests between repos."
        ),
    },
    "Look closer": {
        "status": CommandEntry(
            "commands.status:status", "Show what is waiting, in both directions."
        ),
        "requests": CommandEntry(
            "commands.requests:COMMANDS", "List and close this repo's own requests."
        ),
        "repos": CommandEntry("commands.repos:repos", "List every repo in the tree."),
        "route": CommandEntry("commands.route:route", "Explain one route step by step."),
        "explain": CommandEntry(
            "commands.explain:explain", "Say what a finding's code means, and how to mend it."
        ),
    },
    "Set up": {
        "init": CommandEntry(
            "commands.init:init", "Make a folder a repo, or adopt a folder of repos."
        ),
        "peers": CommandEntry(
            "commands.peers:COMMANDS", "Declare the repos that a repo may write to."
        ),
        "config": CommandEntry("commands.config:COMMANDS", "Show and change the tree's settings."),
        "schema": CommandEntry("commands.schema:schema", "Print the JSON Schema of a file format."),
    },
    "Agent hosts": {
        "install": CommandEntry("commands.install:install", "Set up an agent host to use wsctl."),
        "uninstall": CommandEntry(
            "commands.install:uninstall", "Take wsctl out of an agent host's settings."
        ),
        "mcp": CommandEntry("commands.mcp:mcp", "Serve wsctl's tools to an agent host over stdio."),
        "hook": CommandEntry("commands.hook:hook", "Tell an agent what is new. Hosts call this."),
        "notes": CommandEntry(
            "commands.notes:COMMANDS", "Leave notes for whoever next works in this checkout."
        ),
    },
    "Inside a workspace": {
        "agents": CommandEntry(
            "commands.agents:COMMANDS", "Join, list, govern and message agent sessions."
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
