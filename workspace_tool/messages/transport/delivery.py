"""Take one package out of our outbox: into another repo's inbox, or into our mailboxes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from msgspec import structs

from workspace_tool.messages.storage.folders import MailFile, content_of
from workspace_tool.messages.storage.packages import Package, folder_for
from workspace_tool.messages.storage.records import record_replies, record_requests
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.transport.receipts import mark
from workspace_tool.messages.transport.remote import RemoteRepos
from workspace_tool.messages.transport.routing import route_of
from wsctl_graph.route_errors import route_finding
from wsctl_graph.router import Route
from wsctl_manifests.base import atomic
from wsctl_manifests.base.errors import WsctlError, as_wsctl_error
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.paths import STATE_FOLDERS
from wsctl_manifests.repo import RepoInfo

Outcome = Literal["delivered", "parked", "held", "local"]


def dispatch(
    desk: MailStore,
    neighbours: RemoteRepos,
    slot: MailFile,
    package: Package,
    *,
    is_new: bool = False,
) -> Outcome:
    """Get a recorded package on its way. Why it stays held is noted on the desk."""
    route = route_of(neighbours.router, desk.repo, package.request)
    if package.request.to_hub and route.target and slot.kind in ("request", "followup"):
        slot = structs.replace(slot, peer=folder_for(route.name))
    outcome: Outcome = "local"
    if slot.kind == "request":
        there = neighbours.of(route.target).folders.inbox if route.target and not is_new else ()
        outcome = (
            "delivered" if slot.uid in there else _send(desk, neighbours, slot, package, route)
        )
    elif slot.kind != "remark":
        is_delivered = deliver_reply(desk, neighbours, slot, package)
        outcome = "delivered" if is_delivered else _hold_or_park(desk, neighbours, slot, route)
    if outcome != "held":
        # The word stays true if this fails: the next sync sees that it arrived, and moves it.
        with suppress(OSError):
            desk.move(slot, "sent")
    return outcome


def deliver_reply(
    desk: MailStore, neighbours: RemoteRepos, slot: MailFile, package: Package
) -> bool:
    """Put a reply in the inbox of the thread's other end, if we declare that repo."""
    for repo in neighbours.by_name(slot.peer):
        other = neighbours.of(repo)
        if slot.uid in other.folders.inbox:
            return True
        is_open_to_us = neighbours.router.declares(desk.repo, repo) and repo.paths.has_inbox()
        if is_open_to_us and other.holds(slot.thread):
            with suppress(OSError):
                _deliver(repo, slot, package)
                return True
    return False


def _send(
    desk: MailStore, neighbours: RemoteRepos, slot: MailFile, package: Package, route: Route
) -> Outcome:
    target = route.target
    if finding := route_finding(route, neighbours.router):
        desk.warnings.append(finding)
        return "held"
    assert target
    try:
        _deliver(target, slot, package)
    except OSError as failure:
        message = f"the inbox of {route.name} cannot be written: {failure.strerror or failure}"
        hint = f"It is kept here, and {route.name} collects it at its next `wsctl messages check`."
        desk.warnings.append(Finding("target-unwritable", "warning", desk.repo.id, message, hint))
        return "held"
    neighbours.of(target).arrived.add(slot.uid)
    return "delivered"


def _hold_or_park(
    desk: MailStore, neighbours: RemoteRepos, slot: MailFile, route: Route
) -> Outcome:
    """Hold a follow-up that may yet be delivered or whose request is held. Park the rest."""
    is_behind = any(
        s.kind == "request" and s.thread == slot.thread for s in desk.folders.box("outbox")
    )
    if slot.kind == "followup" and (is_behind or route.status != "target-undeclared"):
        finding = route_finding(route, neighbours.router) or Finding(
            "delivery-held",
            "warning",
            desk.repo.id,
            f"the reply could not be put in the inbox of {route.name}",
            f"It is kept here until the next sync, or until {route.name} collects it.",
        )
        desk.warnings.append(finding)
        return "held"
    desk.copy(slot, "mailboxes")
    return "parked"


def _deliver(target: RepoInfo, slot: MailFile, package: Package) -> None:
    """Write into another repo. Neither it nor its inbox is created, and no link is followed."""
    places = target.paths
    if places.mail != places.plugin_dir:
        os.makedirs(places.inbox, exist_ok=True)
    origin = os.path.join(places.inbox, folder_for(package.sender))
    incoming = os.path.join(origin, STATE_FOLDERS["unread"])
    expected = os.path.join(os.path.realpath(places.mail), os.path.relpath(incoming, places.mail))
    if os.path.realpath(incoming) != expected:
        raise OSError("a link leads out of it")
    atomic.make_folders(places.inbox, incoming)
    atomic.create_exclusive(os.path.join(incoming, slot.name), content_of(slot))


def process_outbox(
    desk: MailStore, neighbours: RemoteRepos, slots: list[MailFile], *, is_new: bool = False
) -> dict[str, Outcome]:
    """From the outbox on: record, mark, deliver. Gives each package's outcome, by uid."""
    outcomes: dict[str, Outcome] = {slot.uid: "held" for slot in slots}
    slots = sorted(slots, key=lambda slot: (slot.kind != "request", slot.time))
    packages = [(slot, package) for slot in slots if (package := desk.folders.read(slot))]
    with failure_as_warning(desk, "delivery-held", "mail is kept in the outbox"):
        if packages:
            desk.requests_file.require_valid()
        requests = (package.request for slot, package in packages if slot.kind == "request")
        record_requests(
            desk, [r for r in requests if not desk.requests_file.mentions(f'"{r.uid}"')]
        )
        record_replies(desk, [slot for slot, _ in packages if slot.kind != "request"])
        for slot, package in packages:
            if slot.kind == "answer" and slot.tag:
                _mark_actioned(desk, slot.thread)
            outcomes[slot.uid] = dispatch(desk, neighbours, slot, package, is_new=is_new)
    return outcomes


@contextmanager
def failure_as_warning(desk: MailStore, code: str, consequence: str) -> Iterator[None]:
    """Past the commit point a failure is a finding, because the next sync goes on from there."""
    try:
        yield
    except (OSError, WsctlError) as failure:
        error = as_wsctl_error(failure)
        message = f"{consequence}: {error.message}"
        desk.warnings.append(Finding(code, "warning", desk.repo.id, message, error.hint))


def _mark_actioned(desk: MailStore, thread: str) -> None:
    request = desk.folders.inbox.get(thread)
    if request and request.location != "archived":
        mark(desk, [request], "actioned")
