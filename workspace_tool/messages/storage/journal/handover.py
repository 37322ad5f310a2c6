"""Give up the mail of a monorepo's package that git moved out of this repo's folder.

One pull can move a package and put another in its place. The ignored mail stays behind, and must
not pass to the newcomer. It goes into the earlier package's journal, from which that package's
next sync takes it.
"""

from pathlib import Path

from workspace_tool.core.context import Context
from workspace_tool.messages.storage.journal import mirror
from workspace_tool.messages.storage.journal.files import Journal, restored_marker
from workspace_tool.messages.storage.packages import decode_package
from wsctl_manifests.base.text import decode
from wsctl_manifests.repo.info import RepoInfo
from wsctl_manifests.repo.paths import is_within


def hand_over_mail(context: Context, journal: Journal) -> bool:
    """Return whether the mail was another package's. This repo then needs a new journal."""
    repo, owner = context.repo, journal.owner()
    if not owner or repo.answers_to(owner) or journal.layout.is_linked:
        return False
    if not any(is_within(other.path, journal.layout.top) for other in context.scan.by_name(owner)):
        return False  # This repo has only changed its id.
    journal.leave_for(owner)
    for entry in mirror.entries_in(repo.paths.mail):
        found = mirror.read_valid(repo.paths.mail, entry)
        if found and not _was_sent_to(repo, entry, found[0]):
            journal.write(entry.relative_path, *found)
            if journal.write_error:
                raise journal.write_error
            Path(repo.paths.mail, entry.relative_path).unlink()
    Path(restored_marker(repo.paths)).unlink(missing_ok=True)
    return True


def _was_sent_to(repo: RepoInfo, entry: mirror.Entry, data: bytes) -> bool:
    """Return whether a file was delivered for the newcomer, before it ran its first command."""
    area, peer = entry.folder[:2]
    if area != "inbox" or entry.is_third_party or repo.answers_to(peer):
        return False
    request = decode_package(decode(data).encode(), entry.name).request
    return repo.answers_to(request.origin_repo) or repo.answers_to(request.target_repo or "")
