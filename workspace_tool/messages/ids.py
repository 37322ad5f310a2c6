"""Ids such as `storefront:REQ-001`: how they are printed, and how a typed one is found."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from workspace_tool.messages.packages import compact_time, folder_for
from workspace_tool.messages.threads import Thread, Threads
from wsctl_manifests.base.errors import BadInput, NotFound, did_you_mean
from wsctl_manifests.base.text import fold
from wsctl_manifests.repo import Repo

PIECE_LENGTH = 6


class Handle(NamedTuple):
    """One name for a request or a message. They sort oldest first."""

    time: str
    uid: str
    origin: str
    label: str
    thread: Thread


def printed_id(origin: str, label: str, uid: str, first_uid: str) -> str:
    """The oldest holder of a number keeps the plain id; a later one adds a piece of its uid."""
    return f"{origin}:{label}" + ("" if uid == first_uid else f"@{uid[-PIECE_LENGTH:]}")


class Ids:
    """Every id that a repo knows."""

    def __init__(self, repo: Repo, threads: Threads) -> None:
        self._repo = repo
        self._threads = threads
        self._by_label: dict[str, list[Handle]] = defaultdict(list)
        for thread in threads.by_uid.values():
            for handle in self._handles(thread):
                self._by_label[_plain(handle.label)].append(handle)

    def printed(self, origin: str, label: str, uid: str) -> str:
        """The id to print."""
        twins = self._with_origin(origin, self._by_label.get(_plain(label), []))
        return printed_id(origin, label, uid, min(twins, key=_age).uid if twins else uid)

    def find(self, typed: str, prefer: Callable[[Thread], bool] | None = None) -> Handle:
        """What a typed id means. `prefer` settles a short form by what the command is for."""
        typed = typed.strip()
        name, _, piece = (
            typed.rpartition("@") if re.search("@[0-9a-f]+$", typed) else (typed, "", "")
        )
        origin, label = name.split(":", 1) if ":" in name else ("", name)
        found = [h for h in self._by_label.get(_plain(label), []) if h.uid.endswith(piece)]
        if origin:
            found = sorted(self._with_origin(origin, found), key=_age)[:1]
        preferred = [handle for handle in found if prefer and prefer(handle.thread)]
        choices = list({handle.uid: handle for handle in preferred or found}.values())
        if len(choices) > 1:
            names = ", ".join(sorted(self.printed(h.origin, h.label, h.uid) for h in choices)[:8])
            raise BadInput("id-ambiguous", f"'{typed}' could be {names}.", "Give the full id.")
        if not choices:
            raise self._unknown(typed, origin, label)
        return choices[0]

    def _with_origin(self, origin: str, handles: list[Handle]) -> list[Handle]:
        names = {folder_for(origin), origin}
        if self._repo.answers_to(origin) and all(h.origin not in names for h in handles):
            names = {self._repo.key, *map(fold, self._repo.manifest.aliases)}
        own = self._repo.key
        return [
            h for h in handles if h.origin in names or (h.origin == own and self._was(origin, h))
        ]

    def _was(self, origin: str, handle: Handle) -> bool:
        """Whether this repo went by `origin` when it wrote something."""
        slots = (handle.thread.request, *handle.thread.replies)
        slot = next((s for s in slots if s and s.uid == handle.uid and not s.is_inbound), None)
        package = self._threads.boxes.read(slot) if slot else None
        return package is not None and fold(package.sender) == fold(origin)

    def _handles(self, thread: Thread) -> Iterator[Handle]:
        own, head = self._repo.key, thread.head
        slots = [slot for slot in (thread.request, *thread.replies) if slot]
        for slot in slots:
            yield Handle(
                slot.time, slot.uid, slot.party if slot.is_inbound else own, slot.label, thread
            )
        if head is None or thread.position is None:
            if thread.request is None and (request := self._threads.request(thread)):
                yield Handle("", thread.uid, folder_for(request.origin_repo), request.id, thread)
            return
        time = compact_time(str(head.created_at))
        yield Handle(time, thread.uid, own, str(head.id), thread)
        if thread.request is None:
            label = str(head.source_request_id or head.id)
            yield Handle(time, thread.uid, folder_for(str(head.origin_repo)), label, thread)
        if self._threads.has_record_only_entries(thread):
            for message in self._threads.messages(thread):
                time, origin = compact_time(message.created_at), folder_for(message.origin_repo)
                yield Handle(time, message.uid, origin, message.id, thread)

    def _unknown(self, typed: str, origin: str, label: str) -> NotFound:
        same_label = self._by_label.get(_plain(label))
        handles = same_label or [handle for group in self._by_label.values() for handle in group]
        known = [f"{h.origin}:{h.label}" for h in sorted(handles, key=_age)[-500:]]
        guess = did_you_mean(
            typed if origin or not known else f"{known[-1].split(':')[0]}:{label}", known
        )
        return NotFound(
            "id-unknown",
            f"{self._repo.id} has no request or message '{typed}'.",
            f"{guess}`wsctl messages check` and `wsctl messages sent` list the ids.",
        )


def _age(handle: Handle) -> tuple[str, str]:
    return handle.time, handle.uid


def _plain(label: str) -> str:
    """`req-7` and `REQ-007` are one label."""
    return re.sub("-0+(?=[0-9])", "-", label.casefold())
