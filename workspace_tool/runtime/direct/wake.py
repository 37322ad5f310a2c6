"""Paste a message that is already kept into its target's pane, and see whether a turn starts.

No transaction is open while tmux is asked, so a server that hangs holds up only this sender.
"""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from workspace_tool.core.context import Context
from workspace_tool.runtime.direct import limits, screen, tmux
from workspace_tool.runtime.direct import tmux as terminals
from workspace_tool.runtime.direct.frame import framed
from workspace_tool.runtime.direct.outcomes import CONFIRM_SECONDS, MAX_PASTES, Outcome
from workspace_tool.runtime.direct.tmux import View
from workspace_tool.runtime.model.contract import Contract
from workspace_tool.runtime.model.processes import is_shell
from workspace_tool.runtime.store.database import Transaction, connect, store_path, transaction
from workspace_tool.runtime.store.events import Event
from workspace_tool.runtime.store.sessions import Session, sessions_where, update_session
from wsctl_manifests.base.errors import WsctlError

_TYPED = "Someone may have typed in its pane."
_ASKING = "Its pane shows a question."


def why_not_idle(session: Session) -> str:
    """What the store alone says against it."""
    if session.pane is None:
        return "It has no tmux pane."
    if session.idle_since is None:
        return "It is not known to be idle."
    return ""


def why_not_paste(session: Session, view: View) -> str:
    """What speaks against a paste into the pane as it is now."""
    if why := _why_not_in_front(session, view):
        return why
    if _may_have_typed(session, view):
        return _TYPED
    if screen.asks_question(view.screen):
        return _ASKING
    if not screen.has_empty_prompt(view.screen):
        return "Its pane shows no empty prompt."
    return ""


def why_not_enter(session: Session, before: View, view: View) -> str:
    """What has happened since the paste that would make Enter do something else."""
    if why := _why_not_in_front(session, view):
        return why
    if view.is_current and view.last_key != before.last_key:
        return _TYPED
    if screen.has_text_after_frame(view.screen):
        return _TYPED
    return _ASKING if screen.offers_choice(view.screen) else ""


def _why_not_in_front(session: Session, view: View) -> str:
    # An MCP server joins for its host, and a wrapper may outlive the host that it started.
    host = session.host
    if host and not host.is_running():
        return "The program that reported idle no longer runs."
    program = (
        host if host and terminals.terminal_status(host, view.tty) != "away" else session.process
    )
    if program is None or terminals.terminal_status(program, view.tty) != "front":
        return "Its program is not in the foreground of its pane."
    if is_shell(program):
        return "Its pane runs a shell."
    if view.refuses_paste or terminals.reads_lines(view.tty):
        return "Its program would not take a paste in one piece."
    if view.is_shared_or_off:
        return "Its pane's input is off, or is copied to other panes."
    return ""


def _may_have_typed(session: Session, view: View) -> bool:
    if session.input_mark is not None:
        return terminals.was_read_since(view.tty, session.input_mark)
    # tmux knows only the second of the last key, and only for a whole session of its own.
    return view.last_key >= int(session.idle_since or 0)


# Some programs take an Enter within 400 ms of a paste for a part of it.
ENTER_PAUSE_SECONDS = 0.7
_POLL_SECONDS = 0.05
_BUSY = "It has just become busy."
_EARLY = (
    "It began another turn, so Enter was not pressed. "
    "A program without bracketed paste has taken each line as a prompt."
)


class Wake(NamedTuple):
    """An accepted message, and its parties as they were then."""

    event: Event
    sender: Session
    target: Session


def wake_all(
    context: Context, contract: Contract, wakes: Sequence[Wake]
) -> dict[int, tuple[Outcome, str]]:
    """The outcome for each event, and why it is no better. Their pauses overlap."""
    attempts = [_Attempt(context, contract, wake) for wake in wakes]
    if len(attempts) > 1:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(len(attempts)) as pool:
            outcomes = list(pool.map(_Attempt.run, attempts))
    else:
        outcomes = [attempt.run() for attempt in attempts]
    return {wake.event.event: outcome for wake, outcome in zip(wakes, outcomes, strict=True)}


class _Attempt:
    def __init__(self, context: Context, contract: Contract, wake: Wake) -> None:
        self._context, self._contract = context, contract
        self._store = store_path(context, contract.workspace)
        self._event, self._sender, self._target = wake
        self._outcome: Outcome = "queued"

    def run(self) -> tuple[Outcome, str]:
        """It does not fail: the message is kept, and an error would have it sent again."""
        try:
            why = why_not_idle(self._target) or self._wake()
        except (WsctlError, OSError) as failure:
            why = f"{str(failure).rstrip('.')}."
        return self._outcome, why

    def _wake(self) -> str:
        assert self._target.pane
        pane = tmux.TmuxPane(self._target.pane, self._context.env)
        before = pane.look()
        with connect(self._store) as db:
            if why := why_not_paste(self._target, before) or self._claim(db):
                return why
            self._paste(db, pane)
            time.sleep(ENTER_PAUSE_SECONDS)
            if self._has_started_turn(db):
                return _EARLY
            if why := why_not_enter(self._target, before, pane.look()):
                return f"{why} Enter was not pressed."
            pane.press_enter()
            self._confirm(db)
        return ""

    def _claim(self, db: sqlite3.Connection) -> str:
        """Of several senders, one ends the target's idleness. Only its next `stop` restores it."""
        with self._transaction(db, write=True) as tx:
            now = self._target_now(tx)
            if (now.idle_since, now.turns) != (self._target.idle_since, self._target.turns):
                return _BUSY
            if not now.agent.enabled:
                return "It has just been disabled."
            if limits.recent_pastes(tx, self._sender, self._target) >= MAX_PASTES:
                return f"You have woken it {MAX_PASTES} times lately."
            update_session(tx, self._target.id, idle_since=None)
            limits.note_pasted(tx, self._event.event)
        return ""

    def _paste(self, db: sqlite3.Connection, pane: tmux.TmuxPane) -> None:
        try:
            pane.paste(framed(self._event))
        except OSError:
            with self._transaction(db, write=True) as tx:
                limits.note_not_pasted(tx, self._event.event)
            raise
        self._outcome = "unconfirmed"

    def _confirm(self, db: sqlite3.Connection) -> None:
        deadline = time.monotonic() + CONFIRM_SECONDS
        while not self._has_started_turn(db):
            if time.monotonic() > deadline:
                return
            time.sleep(_POLL_SECONDS)
        self._outcome = "delivered"
        with self._transaction(db, write=True) as tx:
            limits.note_delivered(tx, self._event.event)

    def _has_started_turn(self, db: sqlite3.Connection) -> bool:
        with self._transaction(db, write=False) as tx:
            return self._target_now(tx).turns > self._target.turns

    def _target_now(self, tx: Transaction) -> Session:
        return sessions_where(tx, "id = ?", self._target.id)[0]

    @contextmanager
    def _transaction(self, db: sqlite3.Connection, *, write: bool) -> Iterator[Transaction]:
        with transaction(db, write=write):
            yield Transaction(db, self._context.clock().timestamp(), self._contract)
