"""What `wsctl status` says about waking."""

from collections.abc import Sequence

from workspace_tool.waking.ledger import will_wake
from workspace_tool.waking.run_files import RunHistory
from workspace_tool.waking.watchers import is_watched, live_watchers
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import pluralize
from wsctl_manifests.repo.info import RepoInfo


def cap_findings(repo: RepoInfo) -> list[Finding]:
    """Return a finding for each session in a repo that a cap keeps from being woken."""
    return [
        Finding(
            "wake-capped",
            "warning",
            repo.id,
            f"a {watcher.host} session was not woken for {pluralize(watcher.held, 'item')}, "
            f"because {' and '.join(watcher.held_by)}",
            "Nothing is lost. Send that session any prompt, and it is told what is waiting.",
        )
        for watcher in live_watchers(repo.paths)
        if watcher.held
    ]


def unread_hint(targets: Sequence[RepoInfo], name: str, sender: str) -> str:
    """Return what it takes for the repo `name` to read mail that `sender` has delivered."""
    if any(will_wake(target.paths, sender) for target in targets):
        return f"A session in {name} is watching, and is woken once for each request."
    if any(is_watched(target.paths) for target in targets):
        return f"The session in {name} has reached a cap on wakes. Send it any prompt."
    if any(RunHistory(target.paths).is_running() for target in targets):
        return f"An agent that dispatch started is running in {name}."
    folder = targets[0].path if targets else None
    return Hint(
        f"No session in {name} will be woken. Run ",
        wsctl("install HOST --wake", folder=folder, complete=False),
        " and start the host there, or have an agent answer now: ",
        wsctl("dispatch --only", name, "--host", "HOST", complete=False),
        ".",
    )
