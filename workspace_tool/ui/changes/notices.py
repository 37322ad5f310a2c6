"""Find the notices that the page lists, and tally them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from msgspec import Struct, structs

from workspace_tool.change.base_commit import is_ancestor, newest_release_tag
from workspace_tool.change.notice import NoticeState
from workspace_tool.change.release.answers import SIGNED_OFF, TallyRow
from workspace_tool.change.tally import Judged, is_answered, judge_notice, tally_group
from workspace_tool.core.context import Context
from workspace_tool.core.secrets import withhold_secret
from workspace_tool.core.timestamps import parse_timestamp
from workspace_tool.map.graph_selection import portable
from workspace_tool.messages.storage.groups import Group, latest_group_files, read_group
from workspace_tool.messages.storage.journal.files import may_have_mail
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.transport.health import Health
from workspace_tool.messages.transport.remote import RemoteCache
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.git import GitError

# What is finished stays listed this long, so that the owner sees it finish.
FINISHED_AGE = timedelta(days=7)


class Notice(Struct, kw_only=True):
    """A request that went to several repos, as `messages tally` shows it, but with no bodies."""

    id: str
    origin: str
    subject: str | None
    priority: str
    sent_at: str
    kind: str
    complete: bool
    is_proved: bool
    """Whether tests have proved every dependant, the indirect ones too."""
    withdrawn: bool
    signed_off: int
    recipients: list[TallyRow]
    indirect: list[tuple[str, str]]
    """Each repo that was not notified, and the one through which it is affected."""
    findings: list[Finding]


@dataclass
class SentGroup:
    """A request to several repos, in its sender's mail."""

    tree: Context
    mail: Health
    group: Group
    is_latest: bool
    """Whether it is the last notice that its sender sent from that branch."""

    @property
    def is_notice(self) -> bool:
        """Whether it is about a change."""
        return self.group.audience is not None

    @cached_property
    def state(self) -> NoticeState:
        """The notice, compared with its branch."""
        return NoticeState.on_its_branch(self.tree, self.mail.store.context, self.group)

    @cached_property
    def judged(self) -> Judged:
        """The tally of a notice, with the facts about each dependant."""
        return judge_notice(self.mail.store, self.mail.ids, self.state)

    @cached_property
    def is_recent(self) -> bool:
        """Whether it was sent, or sent again, in the last days."""
        sent_at = parse_timestamp(_last_sent_at(self.group))
        return bool(sent_at and self.tree.clock() - sent_at < FINISHED_AGE)

    @cached_property
    def is_pending(self) -> bool:
        """Whether it can still hold up a release, or wait for an answer."""
        if self.group.withdrawal:
            return False
        if not is_answered(self.mail.store, self.mail.ids, self.group):
            return True
        if not (self.is_notice and self.is_latest) or self._is_released():
            return False
        return self.is_recent or not self.judged.tally.complete

    def _is_released(self) -> bool:
        """Return whether the newest release has the commit that was announced, and its edits."""
        group, folder = self.group, self.state.folder
        change = group.updates[-1].change if group.updates else group.request.change
        with suppress(BadInput, GitError):
            tag = newest_release_tag(folder, [self.mail.store.repo.id])
            if tag and change and change.head and is_ancestor(folder, change.head, tag):
                return not (change.dirty and is_ancestor(folder, tag, change.head))
        return False

    def show(self, *, subjects: bool) -> Notice:
        """Return its card for the Mail view."""
        store, request = self.mail.store, self.group.request
        if self.is_notice and not self.group.withdrawal:
            tally = self.judged.tally
        else:
            tally = tally_group(self.tree, store, self.mail.ids, self.group)
        rows = list(map(_without_text, tally.recipients))
        if tally.withdrawn:  # Each request can be withdrawn by itself, and they are still judged.
            rows = [structs.replace(row, status=None, basis=None) for row in rows]
        bases = {row.basis for row in rows} | {row.basis for row in tally.indirect}
        return Notice(
            id=tally.id,
            origin=store.repo.id,
            subject=withhold_secret(tally.subject) if subjects else None,
            priority=request.priority,
            sent_at=request.created_at,
            kind=request.kind,
            complete=tally.complete,
            is_proved=tally.complete and bases == {"tests"},
            withdrawn=tally.withdrawn,
            signed_off=sum(row.state in SIGNED_OFF for row in tally.recipients),
            recipients=rows,
            indirect=[(row.repo, row.via) for row in tally.indirect],
            findings=[portable(finding, self.tree.scan) for finding in tally.findings],
        )


def find_sent_groups(tree: Context) -> list[SentGroup]:
    """Return those that are unfinished or recent, newest first."""
    listed = [sent for sent in _all_groups(tree) if sent.is_recent or sent.is_pending]
    return sorted(listed, key=lambda sent: _last_sent_at(sent.group), reverse=True)


def _all_groups(tree: Context) -> Iterator[SentGroup]:
    cache = RemoteCache()
    for repo in filter(may_have_mail, tree.scan.repos):
        context = tree.with_repo(repo)
        folders = MailStore(context).folders
        read = (read_group(folders, file) for file in latest_group_files(folders))
        groups = sorted(filter(None, read), key=_last_sent_at)
        if groups:
            mail = Health(context, cache)
            notices = (group for group in groups if group.audience and not group.withdrawal)
            latest = {each.version_in(len(each.updates)).branch: each.id for each in notices}
            for group in groups:
                yield SentGroup(tree, mail, group, group.id in latest.values())


def _last_sent_at(group: Group) -> str:
    return group.updates[-1].created_at if group.updates else group.request.created_at


def _without_text(row: TallyRow) -> TallyRow:
    answer = row.answer and structs.replace(row.answer, body="")
    return structs.replace(row, answer=answer, reason=None)
