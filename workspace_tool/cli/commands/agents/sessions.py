"""`wsctl agents join|run|leave|list`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.output import Style, Styled, echo, paragraph, print_findings, table
from workspace_tool.core.context import Context
from workspace_tool.core.credentials import TOKEN_VARIABLE
from workspace_tool.hosts.registry import session_command
from workspace_tool.team.agents.run import run_as_agent
from workspace_tool.team.agents.sessions import (
    Joined,
    Left,
    ListedSession,
    SessionList,
    join,
    leave,
    list_sessions,
)
from workspace_tool.team.model.policy import format_by_channel
from workspace_tool.team.store.sessions import Presence
from wsctl_manifests.base import shell
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import pluralize

_Roles = Annotated[
    list[str] | None,
    typer.Option("--role", metavar="ROLE", help="Assign a role. Repeat it for several."),
]
_PRESENCE_STYLES: dict[Presence, Style] = {
    "idle": "green",
    "busy": "cyan",
    "unknown": "",
    "away": "yellow",
    "gone": "dim",
}


def _format_off_switches(session: Joined | ListedSession) -> str:
    off = {switch: False for switch, is_on in session.policy.items() if not is_on}
    return format_by_channel({"lobby": off, **session.channels})


def _welcome(result: Joined) -> str:
    limits = f" ({off})" if (off := _format_off_switches(result)) else ""
    return f"Joined {result.workspace} as {result.handle}{limits}."


def _print_joined(result: Joined) -> None:
    paragraph(f"{_welcome(result)} To act as this session, set its token:")
    echo(f"  {shell.set_variable(TOKEN_VARIABLE, result.token)}")


def _announce(result: Joined) -> None:
    paragraph(_welcome(result), err=True)
    print_findings(result.findings, err=True)


def _print_left(result: Left) -> None:
    unread = f", with {pluralize(result.unread, 'event')} unread" if result.unread else ""
    echo(f"{result.handle} has left{unread}.")


def _print_sessions(result: SessionList) -> None:
    rows = [
        (
            Styled(session.handle, "bold"),
            session.repo,
            Styled(session.presence, _PRESENCE_STYLES[session.presence]),
            str(session.unread),
            "; ".join(filter(None, [", ".join(session.roles), _format_off_switches(session)])),
        )
        for session in result.sessions
    ]
    if rows:
        table(("handle", "repo", "presence", "unread", "roles and limits"), rows)
    else:
        paragraph(f"No one is in {result.workspace}. Join with `wsctl agents run -- COMMAND`.")


@command(_print_joined, example="wsctl agents join tamsin --role reviewer", scans=False)
def join_(
    context: Context,
    name: Annotated[str | None, typer.Argument(help="The agent. Default: the repo's id.")] = None,
    roles: _Roles = None,
) -> Joined:
    """Start a session, and print its token.

    Each session gets a unique handle, such as tamsin-alpha. Only the operator can change an
    existing agent's roles, or start an orchestrator.
    """
    return join(context, name, roles or ())


@command(
    None,
    example="wsctl agents run tamsin -- claude",
    scans=False,
    interactive=True,
    passes_arguments=True,
)
def run(
    context: Context,
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME] -- COMMAND...", help="The agent, and what to run."),
    ] = None,
    roles: _Roles = None,
) -> None:
    """Run a command as a session that ends with it.

    The command receives WSCTL_AGENT_TOKEN, and wsctl exits with its exit code. In tmux, the pane
    is recorded.
    """
    arguments = arguments or []
    split = arguments.index("--") if "--" in arguments else len(arguments)
    names, program = arguments[:split], arguments[split + 1 :]
    if len(names) > 1 or not program:
        hint = Hint(
            "For example: ",
            wsctl("agents run tamsin --role reviewer -- COMMAND", complete=False),
            ".",
        )
        raise BadInput("usage", "Pass an optional name and roles, then `--` and a command.", hint)
    name = next(iter(names), None)
    program = session_command(program, context.cwd, context.env)
    raise typer.Exit(run_as_agent(context, program, name, roles or (), announce=_announce))


@command(_print_left, example="wsctl agents leave", scans=False)
def leave_(
    context: Context,
    handle: Annotated[
        str | None, typer.Argument(help="Another session (operator and orchestrators only).")
    ] = None,
) -> Left:
    """End this session. Its token stops working."""
    return leave(context, handle)


@command(_print_sessions, example="wsctl agents list", scans=False)
def list_(context: Context) -> SessionList:
    """List the sessions and their presence."""
    return list_sessions(context)
