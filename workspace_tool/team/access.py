"""Open a transaction on a workspace's store, and authenticate the caller."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from workspace_tool.core.context import Context, PendingMark
from workspace_tool.team.goal_state.notifications import (
    has_unreported_expiry,
    report_expired_leases,
)
from workspace_tool.team.store.auth import WSCTL, Caller, authenticate
from workspace_tool.team.store.contract import sources_changed, stored_contract
from workspace_tool.team.store.database import (
    Transaction,
    connect,
    copy_in_memory,
    is_read_only,
    runtime_root,
    store_path,
    transaction,
)
from workspace_tool.team.store.events import Event, append_event, mark
from workspace_tool.team.store.sessions import Session, present_sessions, update_session
from workspace_tool.team.store.substrate import embedded_workspace
from wsctl_manifests.base.errors import Refused
from wsctl_manifests.base.findings import Finding

_SANDBOX_HINT = (
    "In an agent's sandbox, call wsctl's MCP tool instead: agents_join, agents_send, agents_reply, "
    "agents_notify, chat_post, chat_read, goals_work, goals_review or goals_direct. Otherwise, "
    "check the folder's permissions."
)


@contextmanager
def open_workspace(context: Context, *, write: bool = True) -> Iterator[tuple[Transaction, Caller]]:
    """Yield a transaction under the current contract, and the caller. An error rolls it back.

    Sessions whose processes have exited are ended first, and expired leases are reported. A write
    marks the caller's session busy.
    """
    workspace = embedded_workspace(context)
    path = store_path(context, workspace)
    can_write = context.keeps_store or not is_read_only(path)
    if not can_write and (write or not os.path.lexists(path)):
        message = f"This process cannot write to {os.path.dirname(path)}."
        raise Refused("store-read-only", message, _SANDBOX_HINT)
    with (copy_in_memory if context.keeps_store else connect)(path) as db:
        findings = _reconcile(db, context, workspace) if can_write else _if_outdated(db, context)
        if can_write and _needs_cleanup(db, context):
            with _transaction(db, context, [], write=True) as tx:
                end_lost_sessions(tx)
                report_expired_leases(tx)
        with _transaction(db, context, findings, write=write) as tx:
            caller = authenticate(tx, context.credentials)
            if write and caller.session:
                update_session(tx, caller.session.id, seen_at=tx.now, idle_since=None)
            yield tx, caller


@contextmanager
def open_workspace_for_hook(context: Context, *, write: bool) -> Iterator[Transaction | None]:
    """Yield a transaction without loading settings or scanning, unless a policy file has changed.

    Yields None if the current repo's workspace has no store.
    """
    workspace = context.current_repo.workspace if context.current_repo else None
    if not workspace or not os.path.lexists(path := store_path(context, workspace)):
        yield None
        return
    with connect(path) as db:
        if sources_changed(db, runtime_root(context)):
            if context.settings.workspace(workspace).substrate != "embedded":
                yield None
                return
            _reconcile(db, context, workspace)
        with _transaction(db, context, [], write=write) as tx:
            if write:
                report_expired_leases(tx)
            yield tx


def mark_read(context: Context, tx: Transaction, session: Session, events: list[Event]) -> None:
    """Mark events as read by a session, now or once the caller knows that they were shown."""

    def mark_later() -> None:
        with open_workspace_for_hook(context, write=True) as later:
            if later:
                mark(later, session, events, "read")

    if context.pending_marks is None:
        mark(tx, session, events, "read")
    elif events:
        context.pending_marks.append(PendingMark("deliveries", len(events), mark_later))


def end_session(tx: Transaction, caller: Caller, session: Session, reason: str) -> None:
    """End a session. Its token stops working, and its handle is never reused."""
    update_session(tx, session.id, left_at=tx.now, idle_since=None)
    body, data = f"{session.handle} left: {reason}.", {"handle": session.handle}
    append_event(tx, caller, "system", "session-left", body, data=data)
    report_expired_leases(tx)


def end_lost_sessions(tx: Transaction) -> None:
    """End the sessions whose processes have exited, which frees their goals."""
    for session in present_sessions(tx):
        if session.has_ended:
            end_session(tx, WSCTL, session, "its process ended")


def _if_outdated(db: sqlite3.Connection, context: Context) -> list[Finding]:
    if not sources_changed(db, runtime_root(context)):
        return []
    message = "a policy file has changed, and this process cannot write to apply it"
    return [Finding("store-read-only", "warning", None, message, _SANDBOX_HINT)]


def _needs_cleanup(db: sqlite3.Connection, context: Context) -> bool:
    """Check in a read transaction first, so readers do not take the write lock."""
    with _transaction(db, context, [], write=False) as tx:
        return has_unreported_expiry(tx) or any(s.has_ended for s in present_sessions(tx))


def _reconcile(db: sqlite3.Connection, context: Context, workspace: str) -> list[Finding]:
    # Loaded late, because the prompt hook seldom needs it.
    from workspace_tool.team.reconcile import reconcile

    return reconcile(db, context, workspace)


@contextmanager
def _transaction(
    db: sqlite3.Connection, context: Context, findings: list[Finding], *, write: bool
) -> Iterator[Transaction]:
    with transaction(db, write=write):
        contract = stored_contract(db)
        assert contract
        yield Transaction(db, context.clock().timestamp(), contract, findings, context.served_repo)
