"""Every command, so that `--help` and "did you mean" need import none of them.

A target is `module:attribute` under this package. It names a `Command`, or a group's own
table from each subcommand to its target.
"""

from typing import NamedTuple


class Entry(NamedTuple):
    """A top-level command or group."""

    target: str
    summary: str


SECTIONS: dict[str, dict[str, Entry]] = {
    "The main job": {
        "destinations": Entry(
            "commands.destinations:destinations", "Show whom a repo can reach, and how."
        ),
        "audit": Entry(
            "commands.audit:audit", "Check identity, routing and transport in every repo."
        ),
        "graph": Entry(
            "commands.graph:COMMANDS", "Export the routing graph, or ask it a question."
        ),
        "messages": Entry(
            "commands.messages:COMMANDS", "Send, read and answer requests between repos."
        ),
    },
    "Look closer": {
        "status": Entry("commands.status:status", "Show what is waiting, in both directions."),
        "requests": Entry("commands.requests:COMMANDS", "List and close this repo's own requests."),
        "repos": Entry("commands.repos:repos", "List every repo in the tree."),
        "route": Entry("commands.route:route", "Explain one route step by step."),
        "explain": Entry(
            "commands.explain:explain", "Say what a finding's code means, and how to mend it."
        ),
    },
    "Set up": {
        "init": Entry("commands.init:init", "Make a folder a repo, or adopt a folder of repos."),
        "peers": Entry("commands.peers:COMMANDS", "Declare the repos that a repo may write to."),
        "config": Entry("commands.config:COMMANDS", "Show and change the tree's settings."),
        "schema": Entry("commands.schema:schema", "Print the JSON Schema of a file format."),
    },
    "Agent hosts": {
        "install": Entry("commands.install:install", "Set up an agent host to use wsctl."),
        "uninstall": Entry(
            "commands.install:uninstall", "Take wsctl out of an agent host's settings."
        ),
        "mcp": Entry("commands.mcp:mcp", "Serve wsctl's tools to an agent host over stdio."),
        "hook": Entry("commands.hook:hook", "Tell an agent what is new. Hosts call this."),
        "notes": Entry(
            "commands.notes:COMMANDS", "Leave notes for whoever next works in this checkout."
        ),
    },
    "Inside a workspace": {
        "agents": Entry(
            "commands.agents:COMMANDS", "Join, list, govern and message agent sessions."
        ),
        "chat": Entry("commands.chat:COMMANDS", "Post to and read the workspace's channels."),
        "goals": Entry(
            "commands.goals:COMMANDS", "Turn a plan into work that agents claim and finish."
        ),
        "contract": Entry(
            "commands.contract:COMMANDS", "Export or check the workspace's contract."
        ),
    },
}
ENTRIES = {name: entry for section in SECTIONS.values() for name, entry in section.items()}
