"""Wake a message's target: wait for its watcher, or else paste into its tmux pane.

No transaction is open during a tmux call, so a hung server blocks only this sender.
"""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

from workspace_tool.core.context import Context
from workspace_tool.team.direct import limits, screen, tmux
from workspace_tool.team.direct.frame import framed
from workspace_tool.team.direct.outcomes import CONFIRM_SECONDS, MAX_PASTES, Outcome
from workspace_tool.team.direct.tmux import View
from workspace_tool.team.model.contract import Contract
from workspace_tool.team.store.database import Transaction, connect, store_path, transaction
from workspace_tool.team.store.events import Event
from workspace_tool.team.store.sessions import Session, sessions_where, update_session
from workspace_tool.waking.ledger import Ledger, agent_pair, event_key
from workspace_tool.waking.watchers import Watcher, watcher_of
from wsctl_manifests.base.errors import WsctlError
from wsctl_manifests.base.processes import is_shell
from wsctl_manifests.repo.paths import RepoPaths

_TYPED = "Someone may have typed in its pane."
_ASKING = "Its pane shows a question."


def why_not_idle(session: Session) -> str:
    """Return the reason not to paste according to the store, or an empty string."""
    if session.pane is None:
        return "It has no tmux pane."
    if session.idle_since is None:
        return "It is not known to be idle."
    return ""


def why_not_paste(session: Session, view: View) -> str:
    """Return the reason not to paste into the pane in its current state, or an empty string."""
    if reason := _why_not_in_foreground(session, view):
        return reason
    if _may_have_typed(session, view):
        return _TYPED
    if screen.asks_question(view.screen):
        return _ASKING
    if not screen.has_empty_prompt(view.screen):
        return "Its pane shows no empty prompt."
    return ""


def why_not_enter(session: Session, before: View, view: View) -> str:
    """Return what changed since the paste that makes Enter unsafe, or an empty string."""
    if reason := _why_not_in_foreground(session, view):
        return reason
    if view.is_current and view.last_key != before.last_key:
        return _TYPED
    if screen.has_text_after_frame(view.screen):
        return _TYPED
    return _ASKING if screen.offers_choice(view.screen) else ""


def _why_not_in_foreground(session: Session, view: View) -> str:
    # Prefer the host: the session's process may be its MCP server, or a wrapper that outlives it.
    host = session.host
    if host and not host.is_running():
        return "The program that reported idle has exited."
    program = (
        host if host and tmux.terminal_status(host, view.tty) != "detached" else session.process
    )
    if program is None or tmux.terminal_status(program, view.tty) != "foreground":
        return "Its program is not in the foreground of its pane."
    if is_shell(program):
        return "Its pane runs a shell."
    if view.refuses_paste or tmux.reads_lines(view.tty):
        return "Its program does not support bracketed paste."
    if view.is_shared_or_off:
        return "Its pane's input is off, or is copied to other panes."
    return ""


def _may_have_typed(session: Session, view: View) -> bool:
    if session.input_mark is not None:
        return tmux.was_read_since(view.tty, session.input_mark)
    # tmux records the last key press only to the second, and only per tmux session.
    return view.last_key >= int(session.idle_since or 0)


# Some programs treat an Enter within 400 ms of a paste as part of the paste.
ENTER_PAUSE_SECONDS = 0.7
_POLL_SECONDS = 0.05
_BUSY = "It has just become busy."
_TURN_STARTED = (
    "It began another turn, so Enter was not pressed. "
    "A program without bracketed paste has taken each line as a prompt."
)


class Wake(NamedTuple):
    """An accepted message, with its sender and target at the time it was accepted."""

    event: Event
    sender: Session
    target: Session


def wake_all(
    context: Context, contract: Contract, wakes: Sequence[Wake]
) -> dict[int, tuple[Outcome, str]]:
    """Paste the messages concurrently. Return each event's outcome, and the reason for it."""
    attempts = [_Attempt(context, contract, wake) for wake in wakes]
    if len(attempts) > 1:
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
        """Try the paste. Never raise: the message is stored, and an error would cause a resend."""
        try:
            if watched := self._find_watcher():
                reason = self._await_watcher(*watched)
            else:
                reason = why_not_idle(self._target) or self._wake()
        except (WsctlError, OSError) as error:
            reason = f"{str(error).rstrip('.')}."
        return self._outcome, reason

    def _find_watcher(self) -> tuple[RepoPaths, Watcher] | None:
        for repo in self._context.scan.by_name(self._target.agent.repo):
            if watcher := watcher_of(repo.paths, self._target.id):
                return repo.paths, watcher
        return None

    def _await_watcher(self, paths: RepoPaths, watcher: Watcher) -> str:
        # The watcher may have been quicker, in which case the new turn and wake are our own.
        is_busy, ledger = watcher.is_busy(paths), Ledger(paths)
        if event_key(self._event.event, self._event.at, self._target.id) not in ledger.claimed():
            pair = agent_pair(self._sender.agent.name, self._target.agent.name)
            if cap := ledger.cap_reached(watcher, pair):
                return f"It was not woken, because {cap}."
            if is_busy:
                return "It is busy, and will be woken when its turn ends."
        deadline = time.monotonic() + CONFIRM_SECONDS
        with connect(self._store) as db:
            while time.monotonic() < deadline:
                with self._transaction(db, write=False) as tx:
                    if not limits.is_waiting(tx, self._event.event, self._target):
                        self._outcome = "delivered"
                        return ""
                time.sleep(_POLL_SECONDS)
        return "Its watcher has not taken it yet."

    def _wake(self) -> str:
        assert self._target.pane
        pane = tmux.TmuxPane(self._target.pane, self._context.env)
        before = pane.snapshot()
        with connect(self._store) as db:
            if reason := why_not_paste(self._target, before) or self._claim(db):
                return reason
            self._paste(db, pane)
            time.sleep(ENTER_PAUSE_SECONDS)
            if self._has_started_turn(db):
                return _TURN_STARTED
            if reason := why_not_enter(self._target, before, pane.snapshot()):
                return f"{reason} Enter was not pressed."
            pane.press_enter()
            self._confirm(db)
        return ""

    def _claim(self, db: sqlite3.Connection) -> str:
        """Mark the target busy, so that only one sender pastes before its next `stop` hook."""
        with self._transaction(db, write=True) as tx:
            current = self._reload_target(tx)
            if (current.idle_since, current.turns) != (self._target.idle_since, self._target.turns):
                return _BUSY
            if not current.agent.enabled:
                return "It has just been disabled."
            if limits.recent_pastes(tx, self._sender, self._target) >= MAX_PASTES:
                return f"You have woken it {MAX_PASTES} times recently."
            update_session(tx, self._target.id, idle_since=None)
            limits.mark_pasted(tx, self._event.event)
        return ""

    def _paste(self, db: sqlite3.Connection, pane: tmux.TmuxPane) -> None:
        try:
            pane.paste(framed(self._event))
        except OSError:
            with self._transaction(db, write=True) as tx:
                limits.unmark_pasted(tx, self._event.event)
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
            limits.mark_delivered(tx, self._event.event)

    def _has_started_turn(self, db: sqlite3.Connection) -> bool:
        with self._transaction(db, write=False) as tx:
            return self._reload_target(tx).turns > self._target.turns

    def _reload_target(self, tx: Transaction) -> Session:
        return sessions_where(tx, "id = ?", self._target.id)[0]

    @contextmanager
    def _transaction(self, db: sqlite3.Connection, *, write: bool) -> Iterator[Transaction]:
        with transaction(db, write=write):
            yield Transaction(db, self._context.clock().timestamp(), self._contract)
