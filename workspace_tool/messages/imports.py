"""`messages import`: accept an incoming request as this repo's own work."""

from typing import Literal

from msgspec import structs

from workspace_tool.core.context import Context
from workspace_tool.core.secrets import check_for_secrets
from workspace_tool.messages.reply import UNATTENDED_VARIABLE
from workspace_tool.messages.show import request_of
from workspace_tool.messages.storage.ids import IdIndex
from workspace_tool.messages.storage.numbers import issue_labels, next_labels
from workspace_tool.messages.storage.packages import Request
from workspace_tool.messages.storage.record_fields import CLOSED
from workspace_tool.messages.storage.records import save_record
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import Thread
from workspace_tool.messages.transport.outbox import failure_as_warning
from workspace_tool.messages.transport.receipts import mark
from workspace_tool.messages.transport.sync import ready_to_write
from wsctl_manifests.base.errors import Refused
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name


class Imported(Report):
    """`request_id` is the request's number in this repo, and `id` is its sender's id for it."""

    outcome: Literal["imported", "already-imported"]
    request_id: str
    id: str
    dry_run: bool = False


def import_request(
    context: Context, id: str, *, dry_run: bool = False, allow_secret: bool = False
) -> Imported:
    """Record an incoming request with its origin and thread, once, and mark it as actioned."""
    if context.env.get(UNATTENDED_VARIABLE, "") not in ("", "edit"):
        message = "An agent that `wsctl dispatch` started may answer requests, but not accept them."
        hint = "Reply instead. The owner can allow imports by starting dispatch with --edit."
        raise Refused("import-unattended", message, hint)
    store = MailStore(context, "add")
    with ready_to_write(store, dry_run=dry_run):
        ids = IdIndex(store.repo, store.threads)
        thread = ids.find(id, prefer=lambda thread: thread.side == "answerer").thread
        request, printed = request_of(store, thread), ids.of_thread(thread)
        if thread.side == "asker":
            message = f"{printed} is this repo's own request."
            raise Refused("not-importable", message, Hint(wsctl("requests list"), " shows it."))
        if earlier := _imported_as(store, thread, request):
            return Imported("already-imported", earlier, printed, dry_run, findings=store.findings)
        if thread.resolution == "withdrawn":
            hint = Hint(wsctl("messages show", printed), " says why.")
            raise Refused("request-withdrawn", f"{printed} was withdrawn by its sender.", hint)
        text = [request, store.threads.messages(thread)]
        store.warnings += _check_text(store, text, printed, allow_secret=allow_secret)
        label = store.journal.own_label(thread.uid) if store.journal else None
        label = label or (next_labels if dry_run else issue_labels)(store, "REQ")[0]
        if not dry_run:
            _record(store, thread, request, label)
    return Imported("imported", label, printed, dry_run, findings=store.findings)


def _check_text(store: MailStore, text: object, id: str, *, allow_secret: bool) -> list[Finding]:
    try:
        return check_for_secrets(text, id, allow=allow_secret, repo=store.repo.id)
    except Refused as error:
        # The text is another repo's, so the usual advice to edit it would not help.
        hint = (
            "Ask its sender for a new request without it. If it is not real, pass --allow-secret."
        )
        raise Refused(error.code, error.message, hint) from None


def _imported_as(store: MailStore, thread: Thread, request: Request) -> str | None:
    if thread.record:
        return str(thread.record.summary.id)
    if not (thread.request and thread.request.is_third_party):
        return None
    # Numbers can repeat, so they are matched only if another tool wrote both ends.
    origin = normalize_name(request.origin_repo)
    for summary in store.requests_file.summaries:
        is_same = summary.source_request_id == request.id and not summary.is_from_wsctl
        if is_same and normalize_name(str(summary.origin_repo)) == origin:
            return str(summary.id)
    return None


def _record(store: MailStore, thread: Thread, request: Request, label: str) -> None:
    messages = store.threads.messages(thread)
    resolution = next((m.resolution for m in reversed(messages) if m.resolution), None)
    record = structs.replace(
        request,
        id=label,
        source_request_id=request.id,
        target_repo=request.target_repo or store.repo.id,
        status=CLOSED if resolution else "open",
        resolution=resolution,
        key=None,
        thread=messages,
    )
    save_record(store, record)
    if thread.request and thread.state in ("unread", "read"):
        with failure_as_warning(store, "sync-failed", "the request was not marked as actioned"):
            mark(store, [thread.request], "actioned")
