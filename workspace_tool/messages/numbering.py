"""The next `REQ` or `MSG` number. Numbers are for people; the uid is the identity."""

import os
import re
from typing import TYPE_CHECKING

from workspace_tool.messages.desk import Desk

if TYPE_CHECKING:
    from wsctl_manifests.documents.editor import Editor


def next_label(desk: Desk, prefix: str) -> str:
    """One after the highest that is on record or was sent, or what the registry says is next."""
    slots = desk.boxes.box("outbox") + desk.boxes.box("sent")
    labels = (slot.label.partition("-") for slot in slots if slot.kind != "receipt")
    used = (int(digits) for kind, _, digits in labels if kind == prefix)
    highest = max(desk.ledger.highest(prefix), *used, 0)
    registry = _registry(desk)
    reserved = _number(registry.get(("next", prefix))) if registry else 0
    return f"{prefix}-{max(highest + 1, reserved):03}"


def advance_registry(desk: Desk, label: str) -> None:
    """Move another tool's table of next numbers past a label that is now in use."""
    registry, prefix = _registry(desk), label.partition("-")[0]
    if registry is None or _number(old := registry.get(("next", prefix))) > _number(label):
        return
    from wsctl_manifests.base.durable import replace_file

    following = _number(label) + 1
    is_text = isinstance(old, str)
    new = (
        re.sub("[0-9]+$", lambda n: str(following).zfill(len(n[0])), old) if is_text else following
    )
    registry.set(("next", prefix), new)
    replace_file(registry.path, registry.after)


def _registry(desk: Desk) -> "Editor | None":
    if not os.path.exists(desk.repo.places.id_registry):
        return None
    from wsctl_manifests.documents.editor import Editor

    editor = Editor(desk.repo.places.id_registry)
    return editor if isinstance(editor.get(("next",)), dict) else None


def _number(label: object) -> int:
    digits = re.search("[0-9]{1,15}$", str(label))
    return int(digits[0]) if digits else 0
