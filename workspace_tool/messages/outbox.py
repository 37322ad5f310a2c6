"""The commit point is a package synced into our outbox. All else rolls forward from there."""

from collections.abc import Iterator
from contextlib import contextmanager

from workspace_tool.messages.boxes import Slot
from workspace_tool.messages.delivery import Outcome, forward
from workspace_tool.messages.desk import Desk
from workspace_tool.messages.marks import mark
from workspace_tool.messages.neighbours import Neighbours
from workspace_tool.messages.recording import record_replies, record_requests
from wsctl_manifests.base.errors import WsctlError, as_wsctl_error
from wsctl_manifests.base.findings import Finding


def roll_forward(
    desk: Desk, neighbours: Neighbours, slots: list[Slot], *, is_new: bool = False
) -> dict[str, Outcome]:
    """From the outbox on: record, mark, deliver. Gives each package's outcome, by uid."""
    outcomes: dict[str, Outcome] = {slot.uid: "held" for slot in slots}
    slots = sorted(slots, key=lambda slot: (slot.kind != "request", slot.time))
    packages = [(slot, package) for slot in slots if (package := desk.boxes.read(slot))]
    with noting_failure(desk, "delivery-held", "mail is kept in the outbox"):
        if packages:
            desk.ledger.require_sound()
        requests = (package.request for slot, package in packages if slot.kind == "request")
        record_requests(desk, [r for r in requests if not desk.ledger.mentions(f'"{r.uid}"')])
        record_replies(desk, [slot for slot, _ in packages if slot.kind != "request"])
        for slot, package in packages:
            if slot.kind == "answer" and slot.tag:
                _mark_actioned(desk, slot.thread)
            outcomes[slot.uid] = forward(desk, neighbours, slot, package, is_new=is_new)
    return outcomes


@contextmanager
def noting_failure(desk: Desk, code: str, consequence: str) -> Iterator[None]:
    """Past the commit point a failure is a finding, because the next sync goes on from there."""
    try:
        yield
    except (OSError, WsctlError) as failure:
        error = as_wsctl_error(failure)
        message = f"{consequence}: {error.message}"
        desk.notes.append(Finding(code, "warning", desk.repo.id, message, error.hint))


def _mark_actioned(desk: Desk, thread: str) -> None:
    request = desk.boxes.inbox.get(thread)
    if request and request.place != "archived":
        mark(desk, [request], "actioned")
