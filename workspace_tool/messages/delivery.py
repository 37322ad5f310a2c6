"""Take one package out of our outbox: into another repo's inbox, or into our mailboxes."""

import os
from contextlib import suppress
from typing import Literal

from msgspec import structs

from workspace_tool.messages.boxes import Slot, content_of
from workspace_tool.messages.desk import Desk
from workspace_tool.messages.gate import route_of
from workspace_tool.messages.neighbours import Neighbours
from workspace_tool.messages.packages import Package, folder_for
from wsctl_graph.reasons import route_finding
from wsctl_graph.resolve import Route
from wsctl_manifests.base import durable
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.places import STATE_FOLDERS
from wsctl_manifests.repo import Repo

Outcome = Literal["delivered", "parked", "held", "local"]


def forward(
    desk: Desk, neighbours: Neighbours, slot: Slot, package: Package, *, is_new: bool = False
) -> Outcome:
    """Get a recorded package on its way. Why it stays held is noted on the desk."""
    route = route_of(neighbours.router, desk.repo, package.request)
    if package.request.to_hub and route.target and slot.kind in ("request", "followup"):
        slot = structs.replace(slot, party=folder_for(route.name))
    outcome: Outcome = "local"
    if slot.kind == "request":
        there = neighbours.of(route.target).boxes.inbox if route.target and not is_new else ()
        outcome = (
            "delivered" if slot.uid in there else _send(desk, neighbours, slot, package, route)
        )
    elif slot.kind != "remark":
        is_delivered = deliver_reply(desk, neighbours, slot, package)
        outcome = "delivered" if is_delivered else _keep(desk, neighbours, slot, route)
    if outcome != "held":
        # The word stays true if this fails: the next sync sees that it arrived, and moves it.
        with suppress(OSError):
            desk.move(slot, "sent")
    return outcome


def deliver_reply(desk: Desk, neighbours: Neighbours, slot: Slot, package: Package) -> bool:
    """Put a reply in the inbox of the thread's other end, if we declare that repo."""
    for repo in neighbours.called(slot.party):
        other = neighbours.of(repo)
        if slot.uid in other.boxes.inbox:
            return True
        is_open_to_us = neighbours.router.declares(desk.repo, repo) and repo.places.has_inbox()
        if is_open_to_us and other.holds(slot.thread):
            with suppress(OSError):
                _deliver(repo, slot, package)
                return True
    return False


def _send(
    desk: Desk, neighbours: Neighbours, slot: Slot, package: Package, route: Route
) -> Outcome:
    target = route.target
    if finding := route_finding(route, neighbours.router):
        desk.notes.append(finding)
        return "held"
    assert target
    try:
        _deliver(target, slot, package)
    except OSError as failure:
        message = f"the inbox of {route.name} cannot be written: {failure.strerror or failure}"
        hint = f"It is kept here, and {route.name} collects it at its next `wsctl messages check`."
        desk.notes.append(Finding("target-unwritable", "warning", desk.repo.id, message, hint))
        return "held"
    neighbours.of(target).arrived.add(slot.uid)
    return "delivered"


def _keep(desk: Desk, neighbours: Neighbours, slot: Slot, route: Route) -> Outcome:
    """Hold a follow-up that may yet be delivered or whose request is held. Park the rest."""
    is_behind = any(
        s.kind == "request" and s.thread == slot.thread for s in desk.boxes.box("outbox")
    )
    if slot.kind == "followup" and (is_behind or route.status != "target-undeclared"):
        finding = route_finding(route, neighbours.router) or Finding(
            "delivery-held",
            "warning",
            desk.repo.id,
            f"the reply could not be put in the inbox of {route.name}",
            f"It is kept here until the next sync, or until {route.name} collects it.",
        )
        desk.notes.append(finding)
        return "held"
    desk.copy(slot, "mailboxes")
    return "parked"


def _deliver(target: Repo, slot: Slot, package: Package) -> None:
    """Write into another repo. Neither it nor its inbox is created, and no link is followed."""
    places = target.places
    if places.mail != places.home:
        os.makedirs(places.inbox, exist_ok=True)
    origin = os.path.join(places.inbox, folder_for(package.sender))
    incoming = os.path.join(origin, STATE_FOLDERS["unread"])
    expected = os.path.join(os.path.realpath(places.mail), os.path.relpath(incoming, places.mail))
    if os.path.realpath(incoming) != expected:
        raise OSError("a link leads out of it")
    durable.make_folders(places.inbox, incoming)
    durable.write_new(os.path.join(incoming, slot.name), content_of(slot))
