"""Add the evidence to an incoming change notice, and check an answer against it.

The front ends call this for all mail. So the modules that judge a change, which load networkx, are
imported only once the mail has turned out to be a notice.
"""

from typing import TYPE_CHECKING, Any

from msgspec import structs

from workspace_tool.core.context import Context
from workspace_tool.messages.reply import Replied
from workspace_tool.messages.show import ThreadView, find_thread, view_of
from workspace_tool.messages.storage.ids import IdIndex
from workspace_tool.messages.storage.packages import NOTICE_KIND
from workspace_tool.messages.storage.store import MailStore
from wsctl_manifests.base.errors import BadInput, WsctlError, as_wsctl_error
from wsctl_manifests.base.findings import Finding

if TYPE_CHECKING:
    from workspace_tool.change.release.evidence import Evidence
else:
    Evidence = Any


class NoticeView(ThreadView):
    """A change notice. `evidence` is None if the sender's change cannot be read."""

    evidence: Evidence | None = None


def with_evidence(context: Context, view: ThreadView, diff_offset: int = 0) -> ThreadView:
    """Return a thread as it is, or with the evidence if it is a notice to the current repo."""
    if not _is_incoming_notice(context, view):
        return view
    if diff_offset < 0:
        raise BadInput("usage", "The offset of the diff is negative.", "Start at 0.")
    from workspace_tool.change.release.evidence import evidence_of, find_reader

    shown = NoticeView(**structs.asdict(view))
    try:
        reader = find_reader(context, view)
        shown.evidence = evidence_of(reader, diff_offset)
        shown.findings = [*view.findings, *reader.uses.findings]
    except (WsctlError, OSError) as error:
        shown.findings = [*view.findings, _no_evidence(context, error)]
    return shown


def checked_reply(context: Context, replied: Replied) -> Replied:
    """Return the result of a reply, with a warning if the evidence contradicts it."""
    if replied.resolution not in ("done", "unaffected"):
        return replied
    try:
        store = MailStore(context)
        ids = IdIndex(store.repo, store.threads)
        view = view_of(store, ids, find_thread(store, ids, replied.in_reply_to))
        if _is_incoming_notice(context, view):
            from workspace_tool.change.release.evidence import find_contradiction, find_reader

            finding = find_contradiction(find_reader(context, view), replied.resolution)
            replied.findings = replied.findings + ([finding] if finding else [])
    except (WsctlError, OSError) as error:  # The reply has been sent, so this must not fail.
        replied.findings = [*replied.findings, _no_evidence(context, error)]
    return replied


def _is_incoming_notice(context: Context, view: ThreadView) -> bool:
    repo = context.current_repo
    is_sent_by_another = repo is not None and view.origin_repo != repo.id
    return is_sent_by_another and view.kind == NOTICE_KIND and view.resolution != "withdrawn"


def _no_evidence(context: Context, cause: WsctlError | OSError) -> Finding:
    error = as_wsctl_error(cause)
    message = f"the change could not be checked from here: {error.message}"
    return Finding("evidence-unavailable", "warning", context.repo.id, message, error.full_hint)
