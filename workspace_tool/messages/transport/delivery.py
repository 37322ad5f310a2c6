"""Move one package out of the outbox: into another repo's inbox, or into a mailbox here."""

import os
from contextlib import suppress
from typing import Literal

from msgspec import structs

from workspace_tool.messages.storage.folders import MailFile, content_of
from workspace_tool.messages.storage.journal.files import find_journal
from workspace_tool.messages.storage.packages import Package, folder_for
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.writer import (
    make_inbox_in_git_folder,
    make_mail_folder,
    relative_folder,
)
from workspace_tool.messages.transport.remote import RemoteMail, RemoteRepos
from workspace_tool.messages.transport.routing import route_of
from wsctl_graph.router import Route
from wsctl_graph.routes.errors import route_finding
from wsctl_manifests.base import atomic
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.privacy import belongs_to_another_user

Outcome = Literal["delivered", "parked", "held", "local"]


class Courier:
    """Delivers, parks or holds the packages of one command, under the repo's lock."""

    def __init__(self, store: MailStore, remotes: RemoteRepos) -> None:
        self._store = store
        self._remotes = remotes
        self._held = {file.uid for file in store.folders.box("outbox") if file.kind == "request"}

    def dispatch(self, file: MailFile, package: Package, *, is_new: bool = False) -> Outcome:
        """Deliver, park or hold a package. If it is held, add a warning that says why."""
        route = route_of(self._remotes.router, self._store.repo, package.request)
        if package.request.to_hub and route.target and file.kind in ("request", "followup"):
            file = structs.replace(file, peer=folder_for(route.name))
        outcome: Outcome = "local"
        if file.kind == "request":
            remote = self._remotes.of(route.target) if route.target and not is_new else None
            is_there = remote and remote.has_package(file.uid)
            outcome = "delivered" if is_there else self._send_request(file, package, route)
        elif file.kind != "remark":
            is_delivered = self.deliver_reply(file, package)
            outcome = "delivered" if is_delivered else self._hold_or_park(file, route)
        if outcome != "held":
            self._held.discard(file.uid)
            # The outcome is still correct if the move fails, and the next sync retries it.
            with suppress(OSError):
                self._store.move(file, "sent")
        return outcome

    def deliver_reply(self, file: MailFile, package: Package) -> bool:
        """Put a reply in the inbox of the thread's other end. Return whether it is there."""
        if any(remote.has_package(file.uid) for remote in self._remotes.named(file.peer)):
            return True
        for remote in self._writable_ends(file.peer, file.thread):
            with suppress(OSError):
                _write_to_inbox(remote, file, package)
                return True
        return False

    def predict_reply(self, peer: str, package: Package) -> Outcome:
        """Return the outcome that a reply would have."""
        request, message = package.request, package.message
        if not message or message.visibility == "local":
            return "local"
        if self._writable_ends(peer, request.uid):
            return "delivered"
        route = route_of(self._remotes.router, self._store.repo, request)
        return (
            "held" if message.side == "asker" and self._may_pass(request.uid, route) else "parked"
        )

    def _writable_ends(self, peer: str, thread: str) -> list[RemoteMail]:
        return [
            remote
            for remote in self._remotes.named(peer)
            if self._remotes.router.declares(self._store.repo, remote.repo)
            and remote.repo.paths.has_inbox()
            and remote.holds(thread)
        ]

    def _send_request(self, file: MailFile, package: Package, route: Route) -> Outcome:
        if finding := route_finding(route, self._remotes.router):
            self._store.warnings.append(finding)
            return "held"
        assert route.target
        try:
            _write_to_inbox(self._remotes.of(route.target), file, package)
        except OSError as error:
            self._warn(
                "target-unwritable",
                f"the inbox of {route.name} cannot be written: {error.strerror or error}",
                Hint(
                    f"It is kept here until {route.name} collects it, as with ",
                    wsctl("messages sync", folder=route.target.path),
                    ".",
                ),
            )
            return "held"
        return "delivered"

    def _hold_or_park(self, file: MailFile, route: Route) -> Outcome:
        if file.kind != "followup" or not self._may_pass(file.thread, route):
            self._store.copy(file, "mailboxes")
            return "parked"
        if finding := route_finding(route, self._remotes.router):
            self._store.warnings.append(finding)
        else:
            self._warn(
                "delivery-held",
                f"the reply could not be put in the inbox of {route.name}",
                f"It is kept here until the next sync, or until {route.name} collects it.",
            )
        return "held"

    def _may_pass(self, thread: str, route: Route) -> bool:
        """Return whether a follow-up may be delivered later, and so is held and not parked."""
        return thread in self._held or route.status != "target-undeclared"

    def _warn(self, code: str, message: str, hint: str) -> None:
        self._store.warnings.append(Finding(code, "warning", self._store.repo.id, message, hint))


def _write_to_inbox(remote: RemoteMail, file: MailFile, package: Package) -> None:
    """Write into another repo. Neither it nor its inbox is created, and no link is followed."""
    paths = remote.repo.paths
    make_inbox_in_git_folder(paths)
    folder = relative_folder("unread", folder_for(package.sender))
    expected = os.path.join(os.path.realpath(paths.mail), *folder)
    if os.path.realpath(os.path.join(paths.mail, *folder)) != expected:
        raise OSError("a link leads out of it")
    if belongs_to_another_user(paths.inbox, file.path):
        raise OSError("it belongs to another user, who could not read private mail")
    atomic.make_folders(paths.inbox, os.path.join(paths.mail, *folder), private=True)
    incoming = make_mail_folder(paths, folder, is_in_git=find_journal(remote.repo) is not None)
    atomic.create_exclusive(os.path.join(incoming, file.name), content_of(file), private=True)
    remote.arrived.add(file.uid)
