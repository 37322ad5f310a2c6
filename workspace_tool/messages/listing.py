"""Pages of messages, in the one form that `check`, `wait` and `search` share."""

from collections.abc import Sequence
from typing import Literal, TypeVar

from msgspec import Struct

from workspace_tool.messages.packages import Message, Request, moment_of
from workspace_tool.tree.context import Context
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.text import one_line

PAGE_SIZE = 20
DEFAULT_WAIT_SECONDS = 300.0
T = TypeVar("T")


class Listed(Struct, frozen=True):
    """One request or reply. For what we sent, `state` says where it stands."""

    id: str
    kind: Literal["request", "reply"]
    origin_repo: str
    subject: str
    priority: str
    sent_at: str
    age_seconds: int
    state: str
    resolution: str | None = None


class Listing(Report):
    """One page. `total` and `unread` count all that match; `more` is true if pages follow."""

    repo: str
    total: int
    unread: int
    more: bool
    messages: list[Listed]


def page_of(items: Sequence[T], limit: int, offset: int) -> tuple[Sequence[T], bool]:
    """The items of one page, and whether there are more."""
    if limit < 1 or offset < 0:
        message = "The limit must be at least 1, and the offset at least 0."
        raise BadInput("usage", message, "Correct the paging.")
    return items[offset : offset + limit], offset + limit < len(items)


def listed(
    context: Context, id: str, request: Request, message: Message | None, state: str
) -> Listed:
    """The line for a request, or for a message on its thread."""
    written = message or request
    age = (context.clock() - moment_of(written.created_at)).total_seconds()
    is_long = len(request.subject) > 1000  # another tool's, which knows no limit
    return Listed(
        id=id,
        kind="reply" if message else "request",
        origin_repo=written.origin_repo,
        subject=one_line(request.subject, 1000) if is_long else request.subject,
        priority=request.priority,
        sent_at=written.created_at,
        age_seconds=max(0, int(age)),
        state=state,
        resolution=message.resolution if message else None,
    )
