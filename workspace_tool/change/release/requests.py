"""Find which dependants were asked about a change, and what they answered."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from workspace_tool.change.base_commit import is_ancestor
from workspace_tool.change.notice import NoticeState
from workspace_tool.change.release.answers import (
    IN_PROGRESS,
    SIGNED_OFF,
    TallyRow,
    TallyState,
    member_row,
)
from workspace_tool.change.release.model import Release
from workspace_tool.messages.storage.groups import Group, Recipient, latest_group_files, read_group
from workspace_tool.messages.storage.ids import IdIndex
from workspace_tool.messages.storage.journal.files import may_have_mail
from workspace_tool.messages.storage.packages import Verdict
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.transport.health import Health
from workspace_tool.messages.transport.remote import RemoteCache
from wsctl_graph.network import keys_by_path


class Asked(Struct, frozen=True):
    """What one provider asked one dependant, over all the rounds of a notice."""

    notice: str
    row: TallyRow
    """The latest request."""
    resolution: Verdict | None
    """The latest that it gave in any round."""
    is_current: bool
    """Whether the latest request is about the present files."""
    is_quiet: bool
    """Whether `change fix` sent it, and so starts the agent for it."""
    has_question: bool = False
    """Whether the last word on the open request is the dependant's."""

    @property
    def state(self) -> TallyState:
        """The state of the latest request. An answer about other files is `stale`."""
        return "stale" if self.row.state in SIGNED_OFF and not self.is_current else self.row.state

    @property
    def is_open(self) -> bool:
        """Whether the latest request still waits for an answer."""
        return self.row.state in IN_PROGRESS

    @property
    def is_signed_off(self) -> bool:
        """Whether it answered `done` or `unaffected` for the present files."""
        return self.state in SIGNED_OFF


class Requests(Struct):
    """The notices about a change."""

    asked: dict[str, dict[str, Asked]]
    """By the dependant, and then by the provider that asked."""
    notices: dict[str, str]
    """The id of each provider's latest notice."""


def find_requests(release: Release, senders: list[str]) -> Requests:
    """Read the notices that some repos sent about a change. This writes nothing."""
    found, cache = Requests(defaultdict(dict), {}), RemoteCache()
    for sender in dict.fromkeys(senders):
        node = release.effect.graph.nodes[sender]
        if node["kind"] != "repo" or sender not in release.repos.folders:
            continue
        context = release.tree.with_repo(node["info"])
        if may_have_mail(node["info"]):
            mail = Health(context, cache)
            for state in _notices(release, sender, mail.store):
                add_notice(found, release, sender, mail.store, mail.ids, state)
    return found


def add_notice(
    found: Requests,
    release: Release,
    sender: str,
    store: MailStore,
    ids: IdIndex,
    state: NoticeState,
) -> None:
    """Add a notice's requests, in place of those that the sender's earlier notices made."""
    keys, group = keys_by_path(release.effect.graph), state.group
    found.notices[sender] = group.id
    resolutions: dict[str, Verdict | None] = {}
    for recipient in group.recipients:
        target = state.route_of(recipient).target
        if recipient.id is None or target is None or target.path not in keys:
            continue
        key, row = keys[target.path], member_row(store, ids, group, recipient)
        resolutions[key] = (row.answer and row.answer.resolution) or resolutions.get(key)
        # An answer to a repo in between also depends on the libraries behind that repo.
        behind = [] if sender in release.libraries else release.libraries_of(sender)
        version = group.version_in(recipient.round)
        is_current = bool(state.is_current(recipient)) and all(
            library in version.providers
            and version.providers[library] == release.shipped_id(library, version.members)
            for library in behind
        )
        if row.state == "withdrawn" and resolutions[key] is None:
            found.asked[key].pop(sender, None)
        else:
            has_question = row.state in IN_PROGRESS and _ends_with_answer(store, group, recipient)
            is_quiet = group.is_quiet_in(recipient.round)
            found.asked[key][sender] = Asked(
                group.id, row, resolutions[key], is_current, is_quiet, has_question
            )


def _ends_with_answer(store: MailStore, group: Group, recipient: Recipient) -> bool:
    thread = store.threads.by_uid.get(group.uid_for(recipient))
    messages = store.threads.messages(thread) if thread else []
    sides = [message.side for message in messages if message.visibility != "local"]
    return sides[-1:] == ["answerer"]


def _notices(release: Release, sender: str, store: MailStore) -> Iterator[NoticeState]:
    """Yield the sender's notices about this change, oldest first."""
    groups = filter(None, (read_group(store.folders, f) for f in latest_group_files(store.folders)))
    for group in sorted(groups, key=_last_sent_at):
        if group.audience is not None and not group.withdrawal:
            state = NoticeState(release.tree, store.context, group, release.repos.folders[sender])
            if _is_about(release, sender, state):
                yield state


def _last_sent_at(group: Group) -> str:
    return group.updates[-1].created_at if group.updates else group.request.created_at


def _is_about(release: Release, sender: str, state: NoticeState) -> bool:
    """Tell the notices of this change from those of an earlier release, or of another branch."""
    group = state.group
    version = group.version_in(len(group.updates))
    if sender not in release.libraries:
        is_passed_on = not version.providers.keys().isdisjoint(release.libraries)
        return is_passed_on and version.branch == release.name
    if version.shipped_id and version.shipped_id == release.shipped_id(sender, version.members):
        return True
    announced = group.updates[-1].change if group.updates else group.request.change
    base = next((each.commit for each in release.bases if each.repo == sender), None)
    is_same_branch = version.branch in (None, release.name)
    if not announced or not announced.head or base is None:
        return is_same_branch
    if announced.head == base:
        return is_same_branch and announced.dirty
    if is_ancestor(state.folder, announced.head, base):
        return False
    return is_same_branch or is_ancestor(state.folder, announced.head, "HEAD")
