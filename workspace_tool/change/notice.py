"""Compare a notice with the present: who the consumers are now, and whether the files changed."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from workspace_tool.change.checkouts import member_packages
from workspace_tool.change.consumers import Consumers, find_consumers, provider_key
from workspace_tool.change.model import Change, read_change
from workspace_tool.change.shipped import commit_shipped_id, shipped_id
from workspace_tool.core.context import Context
from workspace_tool.messages.storage.groups import Audience, Group, Recipient, Version
from wsctl_graph.network import keys_by_path
from wsctl_graph.router import Route
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.git import GitError, resolve_commit
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.git_layout import find_layout


def working_folder(context: Context) -> str:
    """Return the checkout of the current repo that a command runs in."""
    return context.checkout.folder if context.checkout else context.repo.path


def version_of(tree: Context, folder: str) -> Version:
    """Return the state of a checkout's files, for a notice that asks about them."""
    layout, members = find_layout(folder), member_packages(tree)
    return Version(_shipped_id_or_none(folder, members), layout.branch if layout else None, members)


class NoticeState:
    """A notice, and the sender's files as they are in `folder`, or in `commit` if that is given."""

    def __init__(
        self, tree: Context, sender: Context, group: Group, folder: str, commit: str | None = None
    ) -> None:
        self.tree, self.sender, self.group = tree, sender, group
        self.folder, self.commit = folder, commit
        self._asked_ids: dict[int, str | None] = {}
        self._present_ids: dict[tuple[str, ...], str | None] = {}

    @classmethod
    def on_its_branch(cls, tree: Context, sender: Context, group: Group) -> "NoticeState":
        """Use the notice's own branch, for a reader who is in no checkout."""
        main, branch = sender.repo.path, group.version_in(len(group.updates)).branch
        layout = find_layout(main)
        folder = layout.checkout_of_branch(branch) if layout and branch else main
        tip = None
        if folder is None:
            with suppress(GitError):
                tip = resolve_commit(main, f"refs/heads/{branch}")
        return cls(tree.seen_from(folder) if folder else tree, sender, group, folder or main, tip)

    @cached_property
    def change(self) -> Change | None:
        """The change since the notice's base, or None if git cannot tell."""
        announced = self.group.request.change
        if not announced or not announced.base or self.commit:
            return None
        key = provider_key(self.tree, self.sender.repo)
        try:
            return read_change(self.tree, key, self.folder, announced.base)
        except BadInput:
            return None

    @cached_property
    def consumers(self) -> Consumers:
        """The consumers that the notice would have if it were sent now."""
        audience = self.group.audience or Audience()
        if self.commit and audience.by_files:
            # The branch is checked out nowhere, so its files cannot name further consumers.
            found = find_consumers(self.tree, self.sender, audience, None)
            return Consumers([], found.indirect, found.findings)
        return find_consumers(self.tree, self.sender, audience, self.change)

    def present_id(self, members: Sequence[str] = ()) -> str | None:
        """Return the shipped id of the sender's files, or None if they cannot be read."""
        key = tuple(members)
        if key not in self._present_ids:
            self._present_ids[key] = None
            with suppress(BadInput):
                self._present_ids[key] = (
                    commit_shipped_id(self.folder, self.commit, members)
                    if self.commit
                    else shipped_id(self.folder, members)
                )
        return self._present_ids[key]

    def is_current(self, recipient: Recipient) -> bool | None:
        """Return whether a recipient was asked about the present files, or None if unknown."""
        if recipient.round not in self._asked_ids:
            self._asked_ids[recipient.round] = self._asked_id(recipient.round)
        asked = self._asked_ids[recipient.round]
        present = self.present_id(self.group.version_in(recipient.round).members)
        return asked == present if asked and present else None

    @property
    def is_comparable(self) -> bool:
        """Whether it is known, for each request, if it is about the present files."""
        if self.commit and self.present_id() != _shipped_id_or_none(self.folder):
            return False  # Tests ran on the checkout's files, which are not the branch's.
        return all(self.is_current(each) is not None for each in self.recipients if each.id)

    def key_of(self, route: Route) -> str | None:
        """Return the key of a route's target in the dependency graph, if it is there."""
        if route.target:
            return self._keys.get(route.target.path)
        node = self.tree.dependencies.nodes.get(route.name)
        return route.name if node and node["kind"] == "plain" else None

    def route_of(self, recipient: Recipient) -> Route:
        """Return the present route to a recipient, under the name by which it was asked."""
        return self.sender.router.route(self.sender.repo, recipient.repo)

    @cached_property
    def recipients(self) -> list[Recipient]:
        """Each repo's latest request. A repo that was renamed since is still listed once."""
        by_repo = {_identity(self.route_of(each)): each for each in self.group.recipients}
        return list(by_repo.values())

    @cached_property
    def unasked(self) -> list[Route]:
        """The routes to the consumers that are not among the recipients."""
        asked = {_identity(self.route_of(each)) for each in self.recipients}
        return [route for route in self.consumers.routes if _identity(route) not in asked]

    def is_consumer(self, recipient: Recipient) -> bool:
        """Return whether a recipient is still a consumer."""
        return _identity(self.route_of(recipient)) in self._consumer_identities

    def routes(self) -> list[Route]:
        """Return the routes to the recipients, and to the consumers that appeared later."""
        return [*map(self.route_of, self.recipients), *self.unasked]

    def routes_to_ask(self) -> list[Route]:
        """Return the routes to those who have not been asked about the present files."""
        outdated = [
            each
            for each in self.recipients
            if (not self.is_current(each) if each.id else self.is_consumer(each))
        ]
        return [*map(self.route_of, outdated), *self.unasked]

    def route_named(self, name: str) -> Route | None:
        """Return the route to a recipient or a consumer that a user names, if it is one."""
        wanted = _identity(self.sender.router.route(self.sender.repo, name))
        return next((route for route in self.routes() if _identity(route) == wanted), None)

    @cached_property
    def _keys(self) -> dict[str, str]:
        return keys_by_path(self.tree.dependencies)

    @cached_property
    def _consumer_identities(self) -> set[str]:
        return set(map(_identity, self.consumers.routes))

    def _asked_id(self, round: int) -> str | None:
        stored, announced = self.group.version_in(round).shipped_id, self.group.request.change
        if stored or round or not announced or not announced.head:
            return stored
        try:
            return commit_shipped_id(self.folder, announced.head)
        except BadInput:
            return None


def _shipped_id_or_none(folder: str, members: Sequence[str] = ()) -> str | None:
    with suppress(BadInput):  # The tally reports that it cannot compare the files.
        return shipped_id(folder, members)
    return None


def _identity(route: Route) -> str:
    return route.target.path if route.target else normalize_name(route.name)
