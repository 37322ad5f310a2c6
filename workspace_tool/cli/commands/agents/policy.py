"""`wsctl agents policy|set|reset|suspend|resume|history|persist`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.output import Styled, echo, paragraph, print_changes, quote, table
from workspace_tool.core.context import Context
from workspace_tool.team.agents.policy import (
    AgentHistory,
    AgentPolicy,
    Proposal,
    persist,
    reset_policy,
    resume,
    set_policy,
    show_history,
    show_policy,
    suspend,
)
from workspace_tool.team.model.channels import Role
from workspace_tool.team.model.policy import (
    CHANNEL_SWITCHES,
    SWITCHES,
    Decision,
    Switch,
    format_by_channel,
    meaning_of,
)
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.hints import Hint, wsctl

AgentName = Annotated[str, typer.Argument(help="The agent.")]
_Reason = Annotated[
    str, typer.Option("--reason", metavar="TEXT", help="A reason, saved in its history.")
]


def _print_policy(result: AgentPolicy) -> None:
    roles = f" ({', '.join(result.roles)})" if result.roles else ""
    echo(Styled(result.agent, "bold"), f" in {result.repo}{roles}")
    echo()
    decisions: list[tuple[Role, Switch, Decision]] = [
        ("lobby", switch, getattr(result, switch)) for switch in SWITCHES
    ]
    for channel, found in result.channels.items():
        decisions += [(channel, switch, getattr(found, switch)) for switch in CHANNEL_SWITCHES]
    rows = []
    for channel, switch, decision in decisions:
        state = Styled("on", "green") if decision.effective else Styled("off", "red")
        has_no_effect = switch != "enabled" and decision.effective and not result.enabled.effective
        meaning = (
            "No effect while disabled."
            if has_no_effect
            else meaning_of(switch, decision.effective, channel)
        )
        label = switch if channel == "lobby" else f"{switch} in {channel}"
        rows.append((label, state, decision.source, meaning))
    table(("switch", "now", "source", "meaning"), rows)
    if result.suspended:
        echo(Hint("\nOnly ", wsctl("agents resume", result.agent), " lifts the suspension."))


def _print_history(result: AgentHistory) -> None:
    for event in result.events:
        echo(Styled(f"#{event.event}  {event.at}", "dim"), "  by ", Styled(event.sender, "bold"))
        paragraph(event.body, indent=2)
        if reason := event.data.get("reason"):
            quote(reason)
    if not result.events:
        echo(f"{result.agent} has no history yet.")


@command(_print_policy, example="wsctl agents policy tamsin", scans=False)
def policy(
    context: Context,
    name: Annotated[str | None, typer.Argument(help="The agent. Default: the caller.")] = None,
) -> AgentPolicy:
    """Show an agent's switches and their sources."""
    return show_policy(context, name)


def _only(channels: list[str] | None) -> str | None:
    """Refuse a repeated `--channel`, which would otherwise apply only to the last."""
    if channels and len(channels) > 1:
        raise BadInput("usage", "--channel is given twice.", "Run the command once for each.")
    return channels[0] if channels else None


@command(
    _print_policy,
    example='wsctl agents set tamsin --no-reply --reason "noisy"\n'
    "wsctl agents set tamsin --channel decisions --no-listening",
    scans=False,
)
def set_(
    context: Context,
    name: AgentName,
    enabled: Annotated[
        bool | None, typer.Option("--enabled/--disabled", help="Enable or disable the agent.")
    ] = None,
    listening: Annotated[
        bool | None,
        typer.Option("--listening/--no-listening", help="Deliver the channel's posts to it."),
    ] = None,
    reply: Annotated[
        bool | None, typer.Option("--reply/--no-reply", help="Let it post in the channel.")
    ] = None,
    channels: Annotated[
        list[str] | None,
        typer.Option(
            "--channel",
            metavar="CHANNEL",
            help="lobby (the default), work-log, decisions, facts or cases.",
        ),
    ] = None,
    roles: Annotated[
        list[str] | None,
        typer.Option("--role", metavar="ROLE", help="Replace its roles. Repeat it for several."),
    ] = None,
    no_roles: Annotated[bool, typer.Option("--no-roles", help="Remove all its roles.")] = False,
    reason: _Reason = "",
) -> AgentPolicy:
    """Override an agent's switches, or change its roles.

    A switch can always be turned off. If the config turns it off, it can be turned on only if the
    repo lists it in agents.overridable. This changes no file in the repo.
    """
    if roles and no_roles:
        raise BadInput("usage", "--role and --no-roles conflict.", "Pass only one of them.")
    return set_policy(
        context,
        name,
        enabled=enabled,
        listening=listening,
        reply=reply,
        channel=_only(channels),
        roles=() if no_roles else roles or None,
        reason=reason,
    )


@command(_print_policy, example="wsctl agents reset tamsin", scans=False)
def reset(
    context: Context,
    name: AgentName,
    channels: Annotated[
        list[str] | None,
        typer.Option("--channel", metavar="CHANNEL", help="Only the override for this channel."),
    ] = None,
    reason: _Reason = "",
) -> AgentPolicy:
    """Remove an agent's overrides, so that the config applies."""
    return reset_policy(context, name, channel=_only(channels), reason=reason)


@command(_print_policy, example='wsctl agents suspend tamsin --reason "looping"', scans=False)
def suspend_(
    context: Context,
    name: AgentName,
    force: Annotated[bool, typer.Option("--force", help="Also cancel its claims.")] = False,
    reason: _Reason = "",
) -> AgentPolicy:
    """Disable an agent until `resume`, regardless of other settings.

    This does not stop its process.
    """
    return suspend(context, name, reason=reason, force=force)


@command(_print_policy, example="wsctl agents resume tamsin", scans=False)
def resume_(context: Context, name: AgentName, reason: _Reason = "") -> AgentPolicy:
    """Lift a suspension."""
    return resume(context, name, reason=reason)


@command(_print_history, example="wsctl agents history tamsin", scans=False)
def history(context: Context, name: AgentName) -> AgentHistory:
    """Show who changed an agent's policy, when and why."""
    return show_history(context, name)


def _print_proposal(result: Proposal) -> None:
    switches = format_by_channel({"lobby": result.profile, **result.channels})
    echo(f"The profile {result.agent}: {switches}")
    print_changes(result.changes, dry_run=not result.applied)
    if result.changes and not result.applied:
        echo(Hint("To write it: ", wsctl("agents persist", result.agent, "--apply", result.digest)))


@command(_print_proposal, example="wsctl agents persist tamsin", scans=False)
def persist_(
    context: Context,
    name: AgentName,
    apply: Annotated[
        str | None,
        typer.Option("--apply", metavar="DIGEST", help="Write the proposal that has this digest."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only propose, even with --apply.")
    ] = False,
) -> Proposal:
    """Propose moving an override into the repo's config.

    It becomes a profile with the agent's name. Nothing is written without --apply, or if the
    config has changed since the proposal.
    """
    return persist(context, name, apply=None if dry_run else apply)
