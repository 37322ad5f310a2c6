"""Ask git about the versions of `requests.json` that are not checked out."""

import os

from workspace_tool.messages.storage.requests_file import highest_number
from wsctl_manifests.base.git import GitError, run_git
from wsctl_manifests.repo.git_layout import GitLayout
from wsctl_manifests.repo.paths import REQUESTS_FILES

_MAX_BRANCHES = 500


def highest_on_branches(layout: GitLayout) -> dict[str, int]:
    """Return the highest REQ and MSG numbers on the most recent branches and in the stash."""
    folder = layout.under(layout.top)
    refs = "refs/heads", "refs/remotes", "refs/stash"
    options = "--sort=-committerdate", f"--count={_MAX_BRANCHES}", "--format=%(objectname)"
    try:
        commits = set(run_git(folder, "for-each-ref", *options, *refs).decode().split())
        pattern = '"id"[[:space:]]*:[[:space:]]*"(REQ|MSG)-[0-9]+"'
        search = "grep", "-hoE", "--no-color", pattern, *commits, "--", *REQUESTS_FILES
        found = run_git(folder, *search) if commits else b""
    except GitError:  # `git grep` also fails if nothing matches.
        found = b""
    return {prefix: highest_number(found, prefix) for prefix in ("REQ", "MSG")}


def conflict_stages(path: str) -> tuple[bytes, bytes, bytes] | None:
    """Return the base, our and their version of a file, if git has it in conflict."""
    folder, name = os.path.split(path)
    try:
        rows = run_git(folder, "ls-files", "--unmerged", "--", name).splitlines()
        blobs = {stage: blob.decode() for _, blob, stage, *_ in map(bytes.split, rows)}
        if b"2" not in blobs or b"3" not in blobs:
            return None
        base, ours, theirs = (
            run_git(folder, "cat-file", "--filters", f"--path={name}", blobs[stage])
            if stage in blobs
            else b""
            for stage in (b"1", b"2", b"3")
        )
    except GitError:
        return None
    return base, ours, theirs
