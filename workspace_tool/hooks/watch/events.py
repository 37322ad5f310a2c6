"""The workspace events that can wake a session: direct messages, mentions and goal events."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from workspace_tool.core.context import Context
from workspace_tool.core.credentials import TOKEN_VARIABLE, Credentials
from workspace_tool.hooks.payload import HookCall
from workspace_tool.team.access import open_workspace_for_hook
from workspace_tool.team.direct import limits
from workspace_tool.team.goal_state.notifications import READY
from workspace_tool.team.store.auth import authenticate
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.events import Event, waiting_events
from workspace_tool.team.store.sessions import Session, find_session, session_of_host
from workspace_tool.waking.ledger import Item, agent_pair, event_key
from wsctl_manifests.repo.paths import RUNTIME_FOLDER

_MAX_EVENTS = 1000


class EventSource:
    """The deliveries of the workspace session that a host's session has joined, if any."""

    def __init__(self, call: HookCall, tree: str) -> None:
        self._call, self._tree = call, tree
        self.folder = os.path.join(tree, RUNTIME_FOLDER)
        self.session_id: str | None = None

    def indicators(self) -> list[str]:
        """Return the files whose modification time changes with each write.

        A reader creates an empty write-ahead log too, so that one is left out.
        """
        with suppress(OSError), os.scandir(self.folder) as entries:
            files = (entry for entry in entries if entry.name.endswith((".db", ".db-wal")))
            return [file.path for file in files if file.stat().st_size]
        return []

    def items(self, *, announced_too: bool) -> list[Item]:
        """Return the unread events that should wake the session, oldest first."""
        with self._transaction() as tx:
            session = self._find_session(tx) if tx else None
            self.session_id = session.id if session else None
            if tx and session and session.agent.enabled:
                after = 0 if announced_too else session.told_through
                events = waiting_events(tx, session, _MAX_EVENTS, after=after, newest=True)
                return [item for event in events if (item := _describe(tx, session, event))]
        return []

    def mark_woken(self, items: Sequence[Item]) -> None:
        """Record the direct messages as delivered, which their senders are waiting for."""
        with self._transaction() as tx:
            for item in items:
                if tx and item.event:
                    limits.mark_delivered(tx, item.event)

    def _find_session(self, tx: Transaction) -> Session | None:
        own_id, token = self._call.session_id or None, os.environ.get(TOKEN_VARIABLE) or None
        if session := session_of_host(tx, own_id):
            return session
        # No hook has tied the session to a chat yet. In opencode none ever does.
        session = authenticate(tx, Credentials(token)).session
        return session if session and session.host_session is None else None

    @contextmanager
    def _transaction(self) -> Iterator[Transaction | None]:
        """Take the write lock, to wait for the writer whose file event we have just seen."""
        context = Context(self._call.start, self._tree)
        with open_workspace_for_hook(context, write=True) as tx:
            yield tx


def _describe(tx: Transaction, session: Session, event: Event) -> Item | None:
    mentions = event.data.get("mentions", ())
    if event.channel == "direct" and limits.is_waiting(tx, event.event, session):
        line = f"direct message #{event.event} from {event.sender}"
    elif any(session.handle in mention["handles"] for mention in mentions):
        line = f"mention #{event.event} from {event.sender}"
    elif event.channel == "goals":
        line = f"goal event #{event.event} ({event.kind})"
    else:
        return None
    sender = find_session(tx, event.sender)
    pair = agent_pair(sender.agent.name, session.agent.name) if sender else ""
    key = event_key(event.event, event.at, "" if event.kind == READY else session.id)
    return Item(key, line, "chat_read", pair, event=event.event)
