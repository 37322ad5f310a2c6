"""Send one text to several repos as a group: for `messages announce`, and `send` to many."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Literal

from msgspec import Struct, structs

from workspace_tool.messages.compose import find_by_key, key_reused
from workspace_tool.messages.storage.filenames import MAX_PACKAGE_BYTES
from workspace_tool.messages.storage.groups import Audience, Group, Recipient, Update, Version
from workspace_tool.messages.storage.numbers import issue_labels, next_labels
from workspace_tool.messages.storage.packages import Request, encode
from workspace_tool.messages.storage.records import expect_record
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.transport.outbox import send_group
from workspace_tool.waking.ledger import will_wake
from workspace_tool.waking.watchers import remember_asker
from wsctl_graph.router import Route
from wsctl_graph.routes.errors import route_finding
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
    audience: Audience | None = None,
    version: Version | None = None,
    dry_run: bool = False,
) -> Broadcast:
    """Send a request along each route. A refused route is listed, and gets nothing.

    With a key that was used before, only recipients that have not been reached get it. They must be
    the same as before, unless the group is a change notice, which has an `audience`.
    """
    store.requests_file.require_valid()
    with nullcontext() if dry_run else store.locked():
        store.requests_file.require_valid()
        earlier = find_by_key(store, request)
        if isinstance(earlier, Request):
            raise key_reused(earlier)
        if earlier and not audience and _names(earlier) != {normalize_name(r.name) for r in routes}:
            raise key_reused(earlier.request)
        if earlier and audience and earlier.withdrawal:
            message = f"That key was used for {earlier.id}, which was withdrawn."
            raise Refused("key-reused", message, "Use a new key to announce it again.")
        start = earlier or Group(
            revision=0,
            request=request,
            recipients=[],
            audience=audience,
            version=version or Version(),
        )
        group = _with_recipients(store, start, routes, dry_run=dry_run)
        results = _send(store, group, earlier, group.latest_recipients, routes, dry_run=dry_run)
    return Broadcast(group, results, earlier is not None)


def ask_again(
    store: MailStore, group: Group, update: Update, routes: Sequence[Route], *, dry_run: bool
) -> Broadcast:
    """Add a round to a notice, with a new request along each route. The caller holds the lock."""
    reachable = [route for route in routes if route.verdict != "refused"]
    labels = (next_labels if dry_run else issue_labels)(store, "REQ", len(reachable))
    round = len(group.updates) + 1
    asked = [
        Recipient(route.name, label, route.declared_by == ["hub"], round)
        for route, label in zip(reachable, labels, strict=True)
    ]
    revised = group.revised(recipients=group.recipients + asked, updates=[*group.updates, update])
    if len(encode(revised)) > MAX_PACKAGE_BYTES:
        message = f"{group.id} has been updated too often to hold another round."
        raise Refused("notice-full", message, "Withdraw it, and announce the change anew.")
    results = _send(store, revised, None, asked, routes, dry_run=dry_run) if asked else []
    refused = (route for route in routes if route.verdict == "refused")
    results += [RecipientResult(route.name, None, "unreachable") for route in refused]
    return Broadcast(revised if asked else group, results, repeated=False)


def _send(
    store: MailStore,
    group: Group,
    earlier: Group | None,
    recipients: list[Recipient],
    routes: Sequence[Route],
    *,
    dry_run: bool,
) -> list[RecipientResult]:
    watched = {r.name for r in routes if r.target and will_wake(r.target.paths, store.repo.id)}
    if not dry_run:
        _commit(store, group, earlier)
    held = _predict_held(store, recipients) if dry_run else _held(store, group)
    return [
        _result(group, each, is_held=each in held, is_watched=each.repo in watched)
        for each in recipients
    ]


def _commit(store: MailStore, group: Group, earlier: Group | None) -> None:
    if group is not earlier:
        remember_asker(store.repo.paths, map(group.uid_for, group.recipients), store.context.env)
        expect_record(store, group.request.uid)
        send_group(store, group)
    if earlier:
        # Loaded late, because a send needs it only when it is repeated.
        from workspace_tool.messages.transport.sync import sync_store

        sync_store(store)


def _names(group: Group) -> set[str]:
    return {normalize_name(recipient.repo) for recipient in group.recipients}


def _with_recipients(
    store: MailStore, group: Group, routes: Sequence[Route], *, dry_run: bool
) -> Group:
    """Return the next revision, with a number for each recipient that can now be reached."""
    known = {normalize_name(each.repo): each for each in group.latest_recipients}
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
    entries = {(normalize_name(each.repo), each.round): each for each in group.recipients}
    for key, route in new.items():
        entries[key, 0] = Recipient(route.name, numbers.get(key), route.declared_by == ["hub"])
    return group.revised(request=request, recipients=list(entries.values()))


def _predict_held(store: MailStore, recipients: list[Recipient]) -> set[Recipient]:
    router, held = store.context.router, set()
    for recipient in filter(lambda each: each.id, recipients):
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
