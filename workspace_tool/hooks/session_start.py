"""The briefing that an agent receives when its session starts."""

from workspace_tool.core.context import Context
from workspace_tool.hooks.prompt_text import DATA_NOTICE, NEWEST_SHOWN, quoted, quoted_id
from workspace_tool.messages.check import MessageSummary, list_inbox
from workspace_tool.messages.storage.prompt_ids import safe_id
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.transport.sync import sync_first
from workspace_tool.team.notes.query import list_notes
from wsctl_manifests.base.errors import WsctlError
from wsctl_manifests.base.text import pluralize


def briefing(context: Context) -> list[str]:
    """Sync, then describe what is waiting. Return no lines if nothing is."""
    return (_mail(context) if context.current_repo else []) + _notes(context)


def _mail(context: Context) -> list[str]:
    store = MailStore(context)
    sync_first(store)
    inbox = store.folders.inbox.values()
    unread = [file for file in inbox if file.location == "unread"]
    unanswered = [thread for thread in store.threads.on_side("answerer") if thread.is_open]
    awaited = [thread for thread in store.threads.on_side("asker") if thread.is_open]
    held = sum(thread.delivery == "held" for thread in awaited)
    unacknowledged = sum(not thread.is_acknowledged for thread in awaited) - held
    requests = sum(file.kind == "request" for file in unread)
    counts = {
        pluralize(requests, "unread request"): requests,
        pluralize(len(unread) - requests, "unread answer"): len(unread) - requests,
        pluralize(len(unanswered), "request") + " still unanswered": len(unanswered),
        f"{held} sent but held": held,
        f"{unacknowledged} delivered but unacknowledged": unacknowledged,
    }
    relevant = unread or [thread.request for thread in unanswered if thread.request]
    newest = list_inbox(store, relevant, NEWEST_SHOWN, format_id=_format_id).messages
    lines = []
    if summary := ", ".join(label for label, number in counts.items() if number):
        lines.append(f"wsctl, in {quoted_id(store.repo.id)}: {summary}.")
    if newest:
        lines.append(f"The newest follow. {DATA_NOTICE}")
        lines += map(_line, newest)
        flag = "" if unread else " --open"
        lines.append(
            f"Next: `wsctl messages check{flag}`, then `wsctl messages show ID`, then "
            "`wsctl messages reply ID --resolve done --body TEXT` (or the messages_* tools)."
        )
    elif summary:
        lines.append("Next: `wsctl messages sent --open`.")
    if store.findings:
        codes = ", ".join(sorted({finding.code for finding in store.findings}))
        lines.append(f"wsctl found problems with this repo's mail ({codes}): run `wsctl status`.")
    return lines


def _format_id(origin: str, label: str, uid: str, first_uid: str) -> str:
    return safe_id(origin, label if uid == first_uid else "", uid)


def _line(message: MessageSummary) -> str:
    verdict = message.resolution
    summary = ", ".join(filter(None, (message.kind, message.state, verdict)))
    return f"- {message.id} ({summary}): {quoted(message.subject)}"


def _notes(context: Context) -> list[str]:
    try:
        waiting = len(list_notes(context, only_open=True).notes)
    except (WsctlError, OSError):
        return []
    line = f"wsctl: {pluralize(waiting, 'open note')} in this checkout: `wsctl notes list --open`."
    return [line] if waiting else []
