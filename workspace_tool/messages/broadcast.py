"""Send one text to several repos as a group: for `messages announce`, and `send` to many."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Literal

from msgspec import Struct, structs

from workspace_tool.messages.compose import find_by_key, key_reused
from workspace_tool.messages.storage.groups import Group, Indirect, Recipient
from workspace_tool.messages.storage.numbers import issue_labels, next_labels
from workspace_tool.messages.storage.packages import Request
from workspace_tool.messages.storage.records import expect_record
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.transport.outbox import send_group
from workspace_tool.waking.ledger import will_wake
from workspace_tool.waking.watchers import remember_asker
from wsctl_graph.routes.errors import route_finding
from wsctl_graph.routes.router import Route
from wsctl_manifests.base.errors import Refused
from wsctl_manifests.base.text import normalize_name


class RecipientResult(Struct, frozen=True):
    """The outcome for one repo. An `unreachable` one has no request, and so no `id`."""

    repo: str
    id: str | None
    outcome: Literal["delivered", "held", "unreachable"]
    watched: bool = False


class Broadcast(Struct, frozen=True):
    """A group and its outcomes. `repeated` means that its key had been used before."""

    group: Group
    recipients: list[RecipientResult]
    repeated: bool


def broadcast(
    store: MailStore,
    request: Request,
    routes: Sequence[Route],
    *,
    indirect: Sequence[Indirect] = (),
    unreadable: Sequence[str] = (),
    may_grow: bool = False,
    dry_run: bool = False,
) -> Broadcast:
    """Send a request along each route. A refused route is listed, and gets nothing.

    With a key that was used before, only recipients that have not been reached get it. Unless the
    group `may_grow`, the recipients must be the same.
    """
    store.requests_file.require_valid()
    with nullcontext() if dry_run else store.locked():
        store.requests_file.require_valid()
        earlier = find_by_key(store, request)
        if isinstance(earlier, Request):
            raise key_reused(earlier)
        if earlier and not may_grow and _names(earlier) != {normalize_name(r.name) for r in routes}:
            raise key_reused(earlier.request)
        if earlier and may_grow and earlier.withdrawal:
            message = f"That key was used for {earlier.id}, which was withdrawn."
            raise Refused("key-reused", message, "Use a new key to announce it again.")
        start = earlier or Group(revision=0, request=request, recipients=[], indirect=[*indirect])
        group = _with_recipients(store, start, routes, dry_run=dry_run)
        if group.unreadable != list(unreadable):
            group = structs.replace(group, revision=start.revision + 1, unreadable=[*unreadable])
        watched = {r.name for r in routes if r.target and will_wake(r.target.paths, store.repo.id)}
        if not dry_run:
            _commit(store, group, earlier)
        held = _predict_held(store, group) if dry_run else _held(store, group)
    results = [
        _result(group, each, is_held=each in held, is_watched=each.repo in watched)
        for each in group.recipients
    ]
    return Broadcast(group, results, earlier is not None)


def _commit(store: MailStore, group: Group, earlier: Group | None) -> None:
    if group is not earlier:
        remember_asker(store.repo.paths, map(group.uid_for, group.recipients), store.context.env)
        expect_record(store, group.request.uid)
        send_group(store, group)
    if earlier:
        from workspace_tool.messages.transport.sync import sync_store

        sync_store(store)


def _names(group: Group) -> set[str]:
    return {normalize_name(recipient.repo) for recipient in group.recipients}


def _with_recipients(
    store: MailStore, group: Group, routes: Sequence[Route], *, dry_run: bool
) -> Group:
    """Return the next revision, with a number for each recipient that can now be reached."""
    known = {normalize_name(each.repo): each for each in group.recipients}
    waiting = [store.context.router.route(store.repo, r.repo) for r in known.values() if not r.id]
    new = {normalize_name(route.name): route for route in (*waiting, *routes)}
    new = {key: route for key, route in new.items() if key not in known or not known[key].id}
    reachable = [key for key, route in new.items() if route.verdict != "refused"]
    if group.withdrawal or (group.revision and not reachable and new.keys() <= known.keys()):
        return group
    count = len(reachable) + (group.revision == 0)
    labels = (next_labels if dry_run else issue_labels)(store, "REQ", count)
    request = group.request if group.revision else structs.replace(group.request, id=labels.pop(0))
    numbers = dict(zip(reachable, labels, strict=True))
    for key, route in new.items():
        known[key] = Recipient(route.name, numbers.get(key), route.declared_by == ["hub"])
    recipients = list(known.values())
    return structs.replace(
        group, revision=group.revision + 1, request=request, recipients=recipients
    )


def _predict_held(store: MailStore, group: Group) -> set[Recipient]:
    router, held = store.context.router, set()
    for recipient in filter(lambda each: each.id, group.recipients):
        if finding := route_finding(router.route(store.repo, recipient.repo), router):
            store.warnings.append(finding)
            held.add(recipient)
    return held


def _held(store: MailStore, group: Group) -> set[Recipient]:
    sent = {file.uid for file in store.folders.box("sent")}
    return {each for each in group.recipients if group.uid_for(each) not in sent}


def _result(
    group: Group, recipient: Recipient, *, is_held: bool, is_watched: bool
) -> RecipientResult:
    if recipient.id is None:
        return RecipientResult(recipient.repo, None, "unreachable")
    id = f"{group.request.origin_repo}:{recipient.id}"
    if is_held:
        return RecipientResult(recipient.repo, id, "held")
    return RecipientResult(recipient.repo, id, "delivered", is_watched)
