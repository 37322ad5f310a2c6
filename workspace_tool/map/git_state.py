"""Read the branch, the uncommitted work and the remote of checkouts. Nothing is fetched."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct

from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.git import GitError, run_git
from wsctl_manifests.base.urls import without_credentials
from wsctl_manifests.repo.git_layout import find_layout


class GitState(Struct, frozen=True):
    """`branch` is None for a detached HEAD. `ahead` and `behind` are None with no upstream."""

    branch: str | None
    dirty: bool
    ahead: int | None
    behind: int | None
    remote: str | None


def read_git_states(
    repos: Sequence[tuple[str, str]], findings: list[Finding]
) -> list[GitState | None]:
    """Return the state for each repo's id and folder. A failure is added to `findings`."""
    states: list[GitState | None] = []
    with ThreadPoolExecutor() as pool:
        futures = [(id, pool.submit(_read_state, folder)) for id, folder in repos]
        for id, future in futures:
            try:
                states.append(future.result())
            except GitError as error:
                states.append(None)
                hint = "Check that `git status` works there."
                findings.append(Finding("git-failed", "warning", id, str(error), hint))
    return states


def remote_of(folder: str) -> str | None:
    """Return the URL of `origin`, or else of the first remote, without its secrets."""
    try:
        # Unlike `git remote get-url`, this applies no `insteadOf`, which may add a token.
        listed = run_git(folder, "config", "-z", "--get-regexp", r"^remote\..*\.url$")
    except GitError as error:
        if error.exit_code == 1:
            return None
        raise
    urls = [entry.partition("\n") for entry in listed.decode(errors="replace").split("\0")[:-1]]
    return without_credentials(min(urls, key=lambda url: url[0] != "remote.origin.url")[2]) or None


def _read_state(folder: str) -> GitState | None:
    if find_layout(folder) is None:
        return None
    status = ("status", "--porcelain=v2", "--branch", "--untracked-files=normal", "--", ".")
    lines = os.fsdecode(run_git(folder, *status)).split("\n")[:-1]
    headers = dict(line[2:].split(" ", 1) for line in lines if line.startswith("# "))
    counts = [abs(int(count)) for count in headers.get("branch.ab", "").split()]
    return GitState(
        branch=None if headers["branch.head"] == "(detached)" else headers["branch.head"],
        dirty=len(lines) > len(headers),
        ahead=counts[0] if counts else None,
        behind=counts[1] if counts else None,
        remote=remote_of(folder),
    )
