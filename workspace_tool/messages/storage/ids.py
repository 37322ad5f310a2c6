"""Print ids, and find what a typed id means.

Two clones can issue the same number. The first one that this clone saw keeps the plain id, and a
later one is printed with `@` and the end of its uid. `ORIGIN:@UID` names anything.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from workspace_tool.messages.storage.folders import MailFolders
from workspace_tool.messages.storage.groups import Group, GroupFile, latest_group_files, read_group
from workspace_tool.messages.storage.journal.files import OWN, Journal
from workspace_tool.messages.storage.packages import compact_time, folder_for
from workspace_tool.messages.storage.threads import Thread, Threads
from wsctl_manifests.base.errors import BadInput, NotFound, did_you_mean
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.info import RepoInfo

SUFFIX_LENGTH = 6


class GroupIdError(BadInput):
    """A group's id was given where one thread is needed."""


class IdEntry(NamedTuple):
    """One id of a request or a message."""

    time: str
    uid: str
    origin: str
    label: str
    thread: Thread


class TypedId(NamedTuple):
    """The parts of `ORIGIN:LABEL@SUFFIX`, each of which may be empty."""

    origin: str
    label: str
    suffix: str


def parse_id(typed: str) -> TypedId:
    """Split an id that was typed."""
    name, suffix = typed.strip(), ""
    if re.search("@[0-9a-f]+$", name):
        name, _, suffix = name.rpartition("@")
    origin, label = name.split(":", 1) if ":" in name else ("", name)
    return TypedId(origin, label, suffix)


def normalize_label(label: str) -> str:
    """Return the form in which labels are compared: `req-7` and `REQ-007` are the same."""
    return re.sub("-0+(?=[0-9])", "-", label.casefold())


def display_id(origin: str, label: str, uid: str, first_uid: str) -> str:
    """Format an id, with a suffix unless `uid` is the first holder of that number."""
    return f"{origin}:{label}" + ("" if uid == first_uid else f"@{uid[-SUFFIX_LENGTH:]}")


def first_holder(journal: Journal | None, origin: str, label: str, oldest: str) -> str:
    """Return the uid that has the plain id: the journal's first, or else the oldest."""
    return (journal and journal.holder(origin, label)) or oldest


def find_group_file(repo: RepoInfo, folders: MailFolders, typed: str) -> GroupFile | None:
    """Return the file of the group that a typed id means, if it means one."""
    origin, label, suffix = parse_id(typed)
    for file in latest_group_files(folders):
        is_same = normalize_label(file.label) == normalize_label(label) and file.uid.endswith(
            suffix
        )
        if is_same and (not origin or repo.answers_to(origin)):
            return file
    return None


def find_group(repo: RepoInfo, folders: MailFolders, typed: str) -> Group | None:
    """Return the group that a typed id means, if it means one. Raise if its file is invalid."""
    file = find_group_file(repo, folders, typed)
    group = read_group(folders, file) if file else None
    if file and group is None and (error := folders.findings.get(file.path)):
        raise BadInput("package-invalid", f"{error.describe()}.", error.hint)
    return group


class IdIndex:
    """Every id that a repo knows."""

    def __init__(self, repo: RepoInfo, threads: Threads) -> None:
        self._repo = repo
        self._threads = threads
        self._by_label: dict[str, list[IdEntry]] = defaultdict(list)
        self._by_origin: dict[tuple[str, str], list[IdEntry]] = defaultdict(list)
        for thread in threads.by_uid.values():
            for entry in self._entries(thread):
                self._by_label[label := normalize_label(entry.label)].append(entry)
                self._by_origin[entry.origin, label].append(entry)

    def printed(self, origin: str, label: str, uid: str) -> str:
        """Return the id to print."""
        holders = self._holders(origin, label)
        return display_id(origin, label, uid, self._first(holders) if holders else uid)

    def of_thread(self, thread: Thread) -> str:
        """Return the id to print for a thread's request."""
        request = self._threads.request(thread)
        if request is None:
            return f"{self._repo.id}:@{thread.uid}"
        return self.printed(request.origin_repo, request.id, request.uid)

    def find(self, typed: str, prefer: Callable[[Thread], bool] | None = None) -> IdEntry:
        """Return what a typed id means. `prefer` decides if a short form is ambiguous."""
        origin, label, suffix = parse_id(typed)
        if not label and len(suffix) >= SUFFIX_LENGTH:
            found = [
                e for group in self._by_label.values() for e in group if e.uid.endswith(suffix)
            ]
        elif origin and not suffix:
            holders = self._holders(origin, label)
            first = self._first(holders) if holders else None
            found = [entry for entry in holders if entry.uid == first]
        else:
            found = self._holders(origin, label) if origin else self._with_label(label)
            found = [entry for entry in found if entry.uid.endswith(suffix)]
        preferred = [entry for entry in found if prefer and prefer(entry.thread)]
        choices = list({entry.uid: entry for entry in preferred or found}.values())
        if len(choices) > 1:
            ids = sorted(self.printed(entry.origin, entry.label, entry.uid) for entry in choices)
            message = f"'{typed.strip()}' could be {', '.join(ids[:8])}."
            raise BadInput("id-ambiguous", message, "Use the full id.")
        if not choices and find_group_file(self._repo, self._threads.folders, typed):
            message = f"{typed} went to several repos, and each has a thread of its own."
            hint = Hint(wsctl("messages tally", typed, folder=self._repo.path), " lists them.")
            raise GroupIdError("usage", message, hint)
        if not choices:
            raise self._unknown(typed.strip(), origin, label)
        return choices[0]

    def own_thread(self, label: str) -> Thread | None:
        """Return the thread of a request that this repo sent under a number, if there is one."""
        return next((entry.thread for entry in self._holders(self._repo.id, label)), None)

    def require_unknown(self, typed: str, meant: str) -> None:
        """Raise `BadInput` if a short id, which may mean `meant`, also means something here."""
        if others := self._with_label(parse_id(typed).label):
            other = self.printed(others[0].origin, others[0].label, others[0].uid)
            raise BadInput(
                "id-ambiguous", f"'{typed}' could be {meant}, {other}.", "Use the full id."
            )

    def _with_label(self, label: str) -> list[IdEntry]:
        return self._by_label.get(normalize_label(label), [])

    def _first(self, holders: list[IdEntry]) -> str:
        oldest = min(holders, key=_age)
        origin = OWN if oldest.origin == self._repo.key else oldest.origin
        return first_holder(self._threads.journal, origin, oldest.label, oldest.uid)

    def _holders(self, origin: str, label: str) -> list[IdEntry]:
        def under(*names: str) -> list[IdEntry]:
            keys = ((name, normalize_label(label)) for name in dict.fromkeys(names))
            return [entry for key in keys for entry in self._by_origin.get(key, ())]

        own, found = self._repo.key, under(folder_for(origin), origin)
        if not found and self._repo.answers_to(origin):
            return under(own, *map(normalize_name, self._repo.manifest.aliases))
        if own in (folder_for(origin), origin):
            return found
        return found + [entry for entry in under(own) if self._was_sent_as(origin, entry)]

    def _was_sent_as(self, origin: str, entry: IdEntry) -> bool:
        """Return whether this repo had the id `origin` when it wrote something."""
        files = (entry.thread.request, *entry.thread.replies)
        file = next((f for f in files if f and f.uid == entry.uid and not f.is_inbound), None)
        package = self._threads.folders.read(file) if file else None
        return package is not None and normalize_name(package.sender) == normalize_name(origin)

    def _entries(self, thread: Thread) -> Iterator[IdEntry]:
        own = self._repo.key
        for file in filter(None, (thread.request, *thread.replies)):
            origin = file.peer if file.is_inbound else own
            yield IdEntry(file.time, file.uid, origin, file.display_id, thread)
        if thread.record is None:
            if thread.request is None and (request := self._threads.request(thread)):
                yield IdEntry("", thread.uid, folder_for(request.origin_repo), request.id, thread)
            return
        summary = thread.record.summary
        time = thread.request.time if thread.request else compact_time(str(summary.created_at))
        yield IdEntry(time, thread.uid, own, str(summary.id), thread)
        if thread.request is None:
            label = str(summary.source_request_id or summary.id)
            yield IdEntry(time, thread.uid, folder_for(str(summary.origin_repo)), label, thread)
        for message in self._threads.record_only_messages(thread):
            time, origin = compact_time(message.created_at), folder_for(message.origin_repo)
            yield IdEntry(time, message.uid, origin, message.id, thread)

    def _unknown(self, typed: str, origin: str, label: str) -> NotFound:
        entries = self._with_label(label) or [e for group in self._by_label.values() for e in group]
        known = [self.printed(e.origin, e.label, e.uid) for e in sorted(entries, key=_age)[-500:]]
        wanted = typed if origin or not known else f"{known[-1].split(':')[0]}:{label}"
        return NotFound(
            "id-unknown",
            f"{self._repo.id} has no request or message '{typed}'.",
            Hint(
                did_you_mean(wanted, known),
                wsctl("messages check"),
                " and ",
                wsctl("messages sent"),
                " list the ids.",
            ),
        )


def _age(entry: IdEntry) -> tuple[str, str]:
    return entry.time, entry.uid
