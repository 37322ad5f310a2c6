"""The `[repos]` table of `wsctl.toml`, which maps each checkout's path to its remote.

It is not one of the settings: validating those slows every command, and one bad entry would stop
them all.
"""

import os
import re

from msgspec import Struct

from workspace_tool.change.selectors import Selectors
from workspace_tool.core.context import Context
from workspace_tool.map.git_state import remote_of
from workspace_tool.map.repos import RepoList, list_repos
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.git import GitError
from wsctl_manifests.documents.changes import Changes, FileChange
from wsctl_manifests.documents.editor import Editor, Name
from wsctl_manifests.repo.declarations import relative_path
from wsctl_manifests.repo.git_layout import find_layout
from wsctl_manifests.repo.paths import TREE_FILE, is_within

_TABLE = "repos"
_SCHEMES = ("https", "http", "ssh", "git+ssh", "ssh+git", "git", "file")


class SavedRepo(Struct, frozen=True):
    """One checkout. `path` is relative to the folder of `wsctl.toml`."""

    path: str
    remote: str


class ReposSaved(RepoList):
    """The repos, and what was recorded for them."""

    saved: list[SavedRepo]
    dry_run: bool
    changes: list[FileChange]


def tree_file_of(context: Context) -> str:
    """Return the path of `wsctl.toml`, which need not exist."""
    return context.tree_file or os.path.join(context.root, TREE_FILE)


def read_saved(editor: Editor) -> list[SavedRepo]:
    """Return the table's entries. Raise `BadInput` if it has another shape."""
    table = editor.get((_TABLE,))
    if table is None:
        return []
    if not isinstance(table, dict) or not all(isinstance(url, str) for url in table.values()):
        message = f"{editor.path}: [{_TABLE}] must map paths to remotes."
        raise BadInput("file-invalid", message, 'Write each line as "PATH" = "URL", in quotes.')
    return [SavedRepo(path, url) for path, url in table.items()]


def save_repos(
    context: Context, selectors: Selectors, *, git: bool = False, dry_run: bool = False
) -> ReposSaved:
    """Record the path and remote of each repo's checkout. Entries of other repos stay."""
    listed, file = list_repos(context, selectors, git=git), tree_file_of(context)
    base, remotes = os.path.dirname(file), dict[str, str]()
    for repo in listed.repos:
        layout = find_layout(repo.path)
        # A package of a monorepo arrives with the monorepo, and the root with this file.
        if layout and (layout.top == base or relative_path(layout.top, base) in remotes):
            continue
        try:
            if layout is None or not is_within(layout.top, base):
                raise GitError("it is not a git repository of its own")
            remotes[relative_path(layout.top, base)] = _portable_remote(layout.top, base)
        except GitError as error:
            hint = "Give it a remote that a teammate can clone, and save again."
            message = f"it was not saved: {error}"
            listed.findings.append(Finding("remote-unsaved", "warning", repo.id, message, hint))
    changes = Changes(base)
    _write(changes.edit(file), remotes := dict(sorted(remotes.items())))
    saved = [SavedRepo(path, url) for path, url in remotes.items()]
    written = changes.finish(dry_run=dry_run)
    return ReposSaved(listed.root, listed.repos, saved, dry_run, written, findings=listed.findings)


def url_problem(url: str) -> str | None:
    """Return why a remote is not safe to pass to git, if it is not."""
    scheme, separator, address = url.partition("://")
    if not url.strip() or not url.isprintable():
        return "its remote is not one line of text"
    if re.match(r"\s*\[?([^/@]*@)?\[?(-|%2[dD])", address if separator else url) or url[0] == "-":
        return "git or ssh would read its remote as an option"
    if re.match(r"[\w+.-]*::", url) or (separator and scheme not in _SCHEMES):
        return "git would run a helper program for its remote"
    return None


def _portable_remote(checkout: str, base: str) -> str:
    if (url := remote_of(checkout)) is None:
        raise GitError("it has no remote")
    if problem := url_problem(url):
        raise GitError(problem)
    if url.startswith(("./", "../")):  # Git reads it from the checkout, and `clone` from the root.
        return relative_path(os.path.normpath(os.path.join(checkout, url)), base)
    return url


def _write(editor: Editor, remotes: dict[str, str]) -> None:
    known = {entry.path: entry.remote for entry in read_saved(editor)}
    if remotes and editor.get((_TABLE,)) is None:
        editor.set((_TABLE,), remotes)
        return
    for path, url in remotes.items():
        if known.get(path) != url:
            editor.set((_TABLE, Name(path)), url)
