"""The table of commands. `--help` and "did you mean" read it without importing any command.

A target is `module:attribute` under this package. It names either a `Command`, or a group's
dict from subcommand names to their targets.
"""

from msgspec import Struct


class CommandEntry(Struct, frozen=True):
    """A top-level command or group."""

    target: str
    summary: str


SECTIONS: dict[str, dict[str, CommandEntry]] = {
    "Start here": {
        "setup": CommandEntry(
            "commands.setup:setup", "Adopt a folder of repos, and set up your agent hosts."
        ),
        "graph": CommandEntry(
            "commands.graph:COMMANDS", "See what a change affects; query or export the map."
        ),
        "test": CommandEntry(
            "commands.test:run", "Run the dependants' tests against your working copy."
        ),
        "change": CommandEntry(
            "commands.change:COMMANDS", "Fix what a change broke, and see if it can be released."
        ),
        "ui": CommandEntry("commands.ui:ui", "Watch the change, the map and the mail on one page."),
    },
    "Work across repos": {
        "exec": CommandEntry(
            "commands.exec:exec_", "Run a command in many repos, in dependency order."
        ),
        "messages": CommandEntry(
            "commands.messages:COMMANDS", "Announce a change; send, read and answer requests."
        ),
        "dispatch": CommandEntry(
            "commands.dispatch:dispatch",
            "Start an agent in each repo that has mail to answer.",
        ),
    },
    "See what is there": {
        "status": CommandEntry(
            "commands.status:status_", "Show what is waiting, in both directions."
        ),
        "destinations": CommandEntry(
            "commands.destinations:destinations", "Show which repos a repo can reach, and how."
        ),
        "deps": CommandEntry("commands.deps:COMMANDS", "List and declare what a repo depends on."),
        "repos": CommandEntry("commands.repos:repos", "List every repo in the tree."),
        "requests": CommandEntry(
            "commands.requests:COMMANDS", "List and close this repo's own requests."
        ),
    },
    "Find and fix problems": {
        "audit": CommandEntry(
            "commands.audit.command:audit", "Check identity, routing and transport in every repo."
        ),
        "explain": CommandEntry(
            "commands.explain:explain", "Explain a finding code and how to fix it."
        ),
        "route": CommandEntry("commands.route:route", "Explain one route step by step."),
    },
    "Set up by hand": {
        "init": CommandEntry("commands.init:init", "Adopt a repo, or every repo in a folder."),
        "clone": CommandEntry("commands.clone:clone", "Clone the tree's repos that are missing."),
        "peers": CommandEntry(
            "commands.peers:COMMANDS", "Declare the repos that a repo may write to."
        ),
        "config": CommandEntry("commands.config:COMMANDS", "Show and change the tree's settings."),
        "install": CommandEntry("commands.install:install", "Set up an agent host to use wsctl."),
        "uninstall": CommandEntry(
            "commands.install:uninstall", "Remove wsctl from an agent host's settings."
        ),
        "schema": CommandEntry("commands.schema:schema", "Print the JSON Schema of a file format."),
    },
    "Agents that work together": {
        "agents": CommandEntry(
            "commands.agents:COMMANDS", "Join, list, manage and message agent sessions."
        ),
        "chat": CommandEntry(
            "commands.chat:COMMANDS", "Post to and read the workspace's channels."
        ),
        "goals": CommandEntry(
            "commands.goals:COMMANDS", "Turn a plan into work that agents claim and finish."
        ),
        "notes": CommandEntry(
            "commands.notes:COMMANDS", "Leave notes for whoever next works in this checkout."
        ),
        "contract": CommandEntry(
            "commands.contract:COMMANDS", "Export or check the workspace's contract."
        ),
    },
    "Run by agent hosts": {
        "mcp": CommandEntry("commands.mcp:mcp", "Serve wsctl's tools to an agent host over stdio."),
        "hook": CommandEntry(
            "commands.hook:hook", "Notify an agent of new messages. Hosts call this."
        ),
        "serve-remote": CommandEntry(
            "commands.serve_remote:serve_remote", "Serve an agent on another machine, over ssh."
        ),
    },
}
# These use the mail or the workspace, so they cannot run in a clone whose own are elsewhere.
MAIL_COMMANDS = {
    *("messages", "requests", "status", "destinations", "route", "dispatch"),
    *("agents", "chat", "goals", "notes"),
}
FOLDED_SECTIONS = ("Agents that work together", "Run by agent hosts")
"""`--help` only names the commands of these."""
ENTRIES = {name: entry for section in SECTIONS.values() for name, entry in section.items()}
