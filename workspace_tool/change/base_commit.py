"""Choose the commit that a change is compared with."""

import re
from collections.abc import Iterable
from pathlib import Path

from workspace_tool.change.git_files import explain_failure
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.git import GitError, git_line, resolve_commit

_USUAL_BRANCHES = ("main", "master", "trunk", "develop")

# Matches 1.2, v1.2.0, rel_1_2_0, lib-v1.2.0, @acme/lib@1.2.0 and tools/lib/v1.2.0, but no
# prerelease. A bare number is more often a build than a release.
_RELEASE_TAG = re.compile(
    r"""
    (?: (?P<name>.+?) [-_/@] )?? v?
    (?P<version> \d+ (?:[._]\d+)+ | (?<=v)\d+ )
    (?: [.-]? (?P<post>post\d+) | [.-](?:final|release|ga) )? (?: \+[\w.-]+ )?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_GENERAL_TAG_NAMES = frozenset({"", "v", "rel", "release", "releases", "version"})


def newest_release_tag(folder: str | Path, names: Iterable[str] = ()) -> str | None:
    """Return the newest release tag that HEAD contains, or None. Raise `BadInput` if git fails.

    A tag such as `lib@1.2.0` counts only if `lib` is the folder's name, its path in the clone, or
    one of `names`. The release of another package in the same clone says nothing about this one.
    """
    with explain_failure(folder):
        if resolve_commit(folder, "HEAD") is None:
            return None
        path_in_clone = git_line(folder, "rev-parse", "--show-prefix").rstrip("/")
        own_names = {*names, Path(folder).resolve().name, path_in_clone} - {""}
        tags = _list_tags(folder, "--merged=HEAD")
        named = _read_versions(tags, {name.lower() for name in own_names})
        general = _read_versions(tags, _GENERAL_TAG_NAMES)
        # In a monorepo, a plain tag belongs to the top folder if this one has tags of its own.
        versions = named if named and path_in_clone else named | general

        # The highest version is the newest, unless the project has since renumbered its releases.
        newest = None
        while versions:
            newest = max(versions, key=versions.__getitem__)
            commit = resolve_commit(folder, f"refs/tags/{newest}")
            later = set(_list_tags(folder, f"--contains={commit}"))
            later -= set(_list_tags(folder, f"--merged={commit}"))
            versions = {tag: version for tag, version in versions.items() if tag in later}
        return newest


def version_in_tag(tag: str) -> str:
    """Return the version that one of `newest_release_tag`'s results names."""
    match = _RELEASE_TAG.fullmatch(tag)
    assert match, "only a release tag has a version"
    return match["version"].replace("_", ".") + (f".{match['post']}" if match["post"] else "")


def _list_tags(folder: str | Path, condition: str) -> list[str]:
    listing = git_line(
        folder, "for-each-ref", "--format=%(refname:strip=2)", condition, "refs/tags"
    )
    return listing.splitlines()


def _read_versions(tags: list[str], names: Iterable[str]) -> dict[str, list[int]]:
    """Return the version of each release tag whose name, in lower case, is one of `names`."""
    versions = {}
    for tag in tags:
        match = _RELEASE_TAG.fullmatch(tag)
        if match and (match["name"] or "").lower() in names:
            numbers = re.findall(r"\d+", f"{match['version']} {match['post'] or ''}")
            versions[tag] = [int(number) for number in numbers]
    return versions


def merge_base(folder: str | Path, since: str | None = None) -> str:
    """Return the commit where HEAD left `since`, or the default branch.

    Raise `BadInput` if there is none, and `GitError` if git fails.
    """
    ref = default_branch(folder) if since is None else since
    commit = resolve_commit(folder, ref) or _resolve_on_remotes(folder, ref)
    if commit is None:
        raise _unknown_base(folder, f"has no commit called '{ref}'")
    try:
        return git_line(folder, "merge-base", commit, "HEAD")
    except GitError as error:
        if error.exit_code is None:
            raise
        raise _unknown_base(folder, f"shares no history with '{ref}'") from None


def _resolve_on_remotes(folder: str | Path, ref: str) -> str | None:
    """Find `main` as `origin/main`. A checkout in CI seldom has the local branch."""
    if not ref or ref.startswith(("HEAD", "@")):
        return None  # `HEAD~1` in a shallow clone does not mean `origin/HEAD~1`.
    for remote in _list_remotes(folder):
        commit = resolve_commit(folder, f"refs/remotes/{remote}/{ref}")
        if commit:
            return commit
    return None


def default_branch(folder: str | Path) -> str:
    """Return the remote branch that the default branch tracks, or else the nearest thing to it."""
    columns = "--format=%(refname) %(symref) %(upstream)"
    listing = git_line(folder, "for-each-ref", columns, "refs/heads", "refs/remotes")
    targets, upstreams = {}, {}
    for row in listing.splitlines():
        ref, target, upstream = row.split(" ")
        targets[ref] = target or ref
        upstreams[ref] = upstream

    remotes = _list_remotes(folder)
    names = (git_line(folder, "config", "--default=main", "init.defaultBranch"), *_USUAL_BRANCHES)
    prefixes = [f"refs/remotes/{remote}/" for remote in remotes]
    candidates = [(prefix, name) for prefix in prefixes for name in ("HEAD", *names)]
    candidates += [("refs/heads/", name) for name in names]
    for prefix, name in candidates:
        branch = targets.get(prefix + name)
        if branch is None:
            continue
        # In a fork, the local default branch tracks the original repo, and `origin` lags behind.
        tracked = upstreams.get(f"refs/heads/{branch.removeprefix(prefix)}", "")
        is_elsewhere = tracked.startswith("refs/remotes/") and not tracked.startswith(prefix)
        return tracked if is_elsewhere and tracked in targets else branch
    if len(targets) == 1 and not remotes:
        return next(iter(targets))
    raise _unknown_base(folder, "has no default branch to compare with")


def is_default_branch(folder: str | Path, name: str) -> bool:
    """Return whether a local branch is the clone's default one. Raise `GitError` if git fails."""
    try:
        ref = default_branch(folder)
    except BadInput:
        return False
    prefixes = ["refs/heads/", *(f"refs/remotes/{remote}/" for remote in _list_remotes(folder))]
    return any(ref == prefix + name for prefix in prefixes)


def is_ancestor(folder: str | Path, commit: str, of: str) -> bool:
    """Return whether `of` contains a commit. It does not if the clone lacks either of them."""
    try:
        git_line(folder, "merge-base", "--is-ancestor", "--end-of-options", commit, of)
    except GitError:
        return False
    return True


def _list_remotes(folder: str | Path) -> list[str]:
    return sorted(git_line(folder, "remote").split(), key=lambda name: name != "origin")


def _unknown_base(folder: str | Path, problem: str) -> BadInput:
    hint = "Name a branch, tag or commit of that repo with --since REF."
    if git_line(folder, "rev-parse", "--is-shallow-repository") == "true":
        problem, hint = f"is a shallow clone, and {problem}", "Run `git fetch --unshallow` there."
    return BadInput("change-unknown", f"{folder} {problem}.", hint)
