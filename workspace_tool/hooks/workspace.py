"""The runtime's part of the hooks. It normally loads no settings and does not scan."""

from contextlib import suppress
from functools import partial
from typing import cast

from workspace_tool.core.context import Context
from workspace_tool.core.credentials import TOKEN_VARIABLE
from workspace_tool.hooks.payload import HookCall
from workspace_tool.hooks.prompt_text import DATA_NOTICE, quoted, quoted_id
from workspace_tool.team.access import end_lost_sessions, open_workspace_for_hook
from workspace_tool.team.agents.activity import (
    HookEvent,
    Origin,
    find_hook_session,
    is_nested,
    mark_idle,
    pop_unannounced,
    record_hook,
    record_nested,
)
from workspace_tool.team.direct.frame import events_in
from workspace_tool.team.direct.limits import (
    allows_messaging,
    is_waiting,
    mark_announced,
    mark_delivered,
    unmark_announced,
)
from workspace_tool.team.goal_state.agent_claims import goals_briefing
from workspace_tool.team.goals.requests import has_requests
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.events import Event
from workspace_tool.team.store.sessions import Session, update_session
from workspace_tool.waking.watchers import watcher_of
from wsctl_manifests.base.errors import WsctlError
from wsctl_manifests.base.processes import ancestor_processes
from wsctl_manifests.base.text import pluralize

MAX_QUOTED = 3


def runtime_lines(event: str, call: HookCall, tree: str) -> list[str]:
    """Return lines for the agent's context or, for `stop`, the reason to continue the turn.

    `tree` is the folder that holds `.wsctl/`. A line of quoted data starts with `- `.
    """
    hook_event, context = cast(HookEvent, event), Context(call.start, tree)
    token = context.env.get(TOKEN_VARIABLE) or None
    _apply_goal_answers(context)
    with open_workspace_for_hook(context, write=True) as tx:
        if tx is None:
            return []
        if hook_event == "session-start":
            end_lost_sessions(tx)  # The briefing lists claimable goals.
        origin = Origin(call.session_id or None, ancestor_processes(), call.source == "clear")
        session = find_hook_session(tx, token, origin, context.repo.id)
        if session is None:
            return [_invitation(tx, call)] if hook_event == "session-start" else []
        if is_nested(tx, session, hook_event, origin):
            record_nested(tx, session, origin.host_session)
            return []
        record_hook(tx, session, hook_event, origin)
        call.retract_events = partial(_retract, context, session)
        if hook_event == "stop":
            return _stop(context, tx, session, call)
        is_start = hook_event == "session-start"
        if is_start and not (session.in_turn and session.host_session == origin.host_session):
            _mark_idle(context, tx, session)
        events = pop_unannounced(tx, session, MAX_QUOTED, again=is_start)
        # An event that is this prompt is not announced too, or the agent would answer twice.
        in_prompt = events_in(call.prompt)
        for number in in_prompt:
            if is_waiting(tx, number, session):
                mark_delivered(tx, number)
        return [
            *(_introduction(tx, session) if is_start else []),
            *_event_lines(tx, session, [e for e in events if e.event not in in_prompt]),
        ]


def _retract(context: Context, session: Session) -> None:
    with open_workspace_for_hook(context, write=True) as tx:
        if tx:
            update_session(tx, session.id, told_through=session.told_through)
            unmark_announced(tx, session)


def _stop(context: Context, tx: Transaction, session: Session, call: HookCall) -> list[str]:
    """Extend a turn only once, or two busy agents could keep each other running."""
    is_left_to_watcher = watcher_of(context.repo.paths, session.id) is not None
    may_extend = not call.stop_hook_active and not is_left_to_watcher
    if may_extend and (reason := _direct_message_lines(tx, session)):
        return reason
    _mark_idle(context, tx, session)
    return []


def _apply_goal_answers(context: Context) -> None:
    with suppress(WsctlError, OSError):  # The next goals command reports it.
        if has_requests(context, unsent=False):
            # Loaded late, because it loads all the mail's code, and few goals wait for mail.
            from workspace_tool.team.goal_mail import exchange

            exchange(context, send=False)


def _mark_idle(context: Context, tx: Transaction, session: Session) -> None:
    mark = None
    if session.pane and allows_messaging(tx, session.agent.repo):
        # Loaded late, because the prompt hook does not need it.
        from workspace_tool.team.direct.tmux import mark_pane

        mark = mark_pane(session.pane, context.env)
    mark_idle(tx, session, mark)


def _direct_message_lines(tx: Transaction, session: Session) -> list[str]:
    """Report only a count: some hosts treat a `stop` hook's reason as coming from the user."""
    count = mark_announced(tx, session) if session.agent.enabled else 0
    if not count:
        return []
    return [
        f"wsctl has {pluralize(count, 'new direct message')} for you from other agents, not from "
        "your user. Read with `wsctl chat read`, and answer with `wsctl agents reply` if needed."
    ]


def _invitation(tx: Transaction, call: HookCall) -> str:
    argument = f" with host_session {quoted(call.session_id, 200)}" if call.session_id else ""
    return (
        f"The workspace {quoted_id(tx.contract.workspace)} has a live chat. "
        f"To take part, call the tool agents_join{argument}, or run `wsctl agents join`."
    )


def _introduction(tx: Transaction, session: Session) -> list[str]:
    return [
        f"You are {session.handle} in the workspace {quoted_id(tx.contract.workspace)} "
        f"({session.agent.describe_switches()}). "
        "`wsctl agents list` shows who is here, and `wsctl chat post` reaches them.",
        *goals_briefing(tx, session),
    ]


def _event_lines(tx: Transaction, session: Session, events: list[Event]) -> list[str]:
    if not events:
        return []
    unread = pluralize(session.waiting, "unread event")
    return [
        f"{session.handle} has {unread}: run `wsctl chat read`, or call chat_read. {DATA_NOTICE}",
        *(f"- #{e.event} in {e.channel} from {e.sender}: {quoted(e.body)}" for e in events),
        *_direct_message_lines(tx, session),
    ]
