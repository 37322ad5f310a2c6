"""Sort the files of an adopted repo into those that `setup` would write again, and the user's.

Nothing records what `setup` wrote, so a file counts as generated only if all of it follows from
the folder's name and the package files. Whatever is in doubt is the user's.
"""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from workspace_tool.core.context import Context
from workspace_tool.hosts.entries.host_files import is_part_of
from workspace_tool.messages.storage.journal.files import find_journal
from wsctl_graph.dependencies.matching import Dependencies
from wsctl_graph.model import Inference
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.packages.files import describe_project
from wsctl_manifests.packages.scopes import DEFAULT_SCOPES, SCOPES
from wsctl_manifests.repo.declarations import relative_path
from wsctl_manifests.repo.identity import id_from_folder
from wsctl_manifests.repo.info import RepoInfo
from wsctl_manifests.repo.manifest import short_description
from wsctl_manifests.repo.paths import INBOX_IGNORE_LINES

Reason = Literal["mail", "records", "edited"]

_MAIL_FOLDERS = {"inbox", "outbox", "sent", "mailboxes", "groups", "purged"}
_RECORDS = {"state", "requests.json", "local"}
# The other folders in `local` hold logs.
_CACHE_FOLDERS = {"told", "wake", "before-install"}
_JOURNAL_MARKERS = {"synced", "owner"}


@dataclass
class AdoptionFiles:
    """What is in a repo's `.prd_plugin/` and its journal. Folders come deepest first."""

    generated: list[Path] = field(default_factory=list)
    caches: list[Path] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)
    users: dict[Path, Reason] = field(default_factory=dict)

    def delete_caches_and_folders(self) -> None:
        """Delete the caches, and each folder that is then empty. Mail that just came stays."""
        for path in self.caches:
            path.unlink(missing_ok=True)
        for folder in self.folders:
            with suppress(OSError):
                folder.rmdir()


@dataclass
class _Declarations:
    """Everything that `setup` could have declared for one repo."""

    consumes: list[dict[str, str]] = field(default_factory=list)
    provides: list[dict[str, str]] = field(default_factory=list)
    peers: dict[str, str] = field(default_factory=dict)


def survey(tree: Context) -> list[tuple[RepoInfo, AdoptionFiles]]:
    """Return the files of each repo in the tree."""
    declarations = _inferred_declarations(tree)
    return [(repo, _files_of(repo, tree, declarations[repo.path])) for repo in tree.scan.repos]


def _inferred_declarations(tree: Context) -> dict[str, _Declarations]:
    declared: dict[str, _Declarations] = defaultdict(_Declarations)
    for found in Dependencies(tree.router, Inference(frozenset(SCOPES))).found:
        consumer, provider = tree.scan.at(found.source), tree.scan.at(found.provider)
        if consumer is None or provider is None:
            continue
        if found.scope in DEFAULT_SCOPES:
            service = {"service": found.package} if found.package else {}
            declared[consumer.path].consumes.append({**service, "provider": provider.id})
            declared[provider.path].provides.append({**service, "consumer": consumer.id})
        else:
            for repo, other in ((consumer, provider), (provider, consumer)):
                declared[repo.path].peers[other.id] = relative_path(other.path, repo.path)
    return declared


def _files_of(repo: RepoInfo, tree: Context, declared: _Declarations) -> AdoptionFiles:
    files, paths = AdoptionFiles(), repo.paths
    description = short_description(describe_project(repo.path))
    repository = {"description": description} if description else {}
    if repo.id in _ids_from_path(repo, tree):
        repository["id"] = repo.id
    manifest = {
        "repository": repository,
        "consumes": declared.consumes,
        "provides": declared.provides,
    }
    contents: dict[Path, dict[str, Any]] = {
        Path(paths.default_manifest): manifest,
        Path(paths.config): {"requests": {"peers": declared.peers}},
    }
    for top in map(Path, dict.fromkeys([paths.plugin_dir, paths.mail])):
        for path in _walk(top, files):
            first, *rest = path.relative_to(top).parts
            if first == "local" and (len(rest) == 1 or _CACHE_FOLDERS.intersection(rest[:1])):
                files.caches.append(path)
            elif path == Path(paths.inbox_ignore_file):
                _sort(path, files, is_generated=_text(path).split() == list(INBOX_IGNORE_LINES))
            elif path in contents:
                _sort(path, files, is_generated=_is_generated_json(path, contents[path]))
            elif first in _MAIL_FOLDERS:
                files.users[top / first] = "mail"
            else:
                files.users[top / first] = "records" if first in _RECORDS else "edited"
    _sort_journal(repo, files)
    return files


def _sort_journal(repo: RepoInfo, files: AdoptionFiles) -> None:
    journal = find_journal(repo)
    if journal is None:
        return
    folder = Path(journal.folder)
    for path in _walk(folder, files):
        if path.parent == folder and path.name in _JOURNAL_MARKERS:
            files.caches.append(path)
        else:
            files.users[folder] = "mail"
    files.folders.append(folder.parent)


def _sort(path: Path, files: AdoptionFiles, *, is_generated: bool) -> None:
    if is_generated:
        files.generated.append(path)
    else:
        files.users[path] = "edited"


def _walk(top: Path, files: AdoptionFiles) -> Iterator[Path]:
    """Yield the plain files under `top`. A link, or a folder that cannot be read, is the user's."""
    if not os.path.lexists(top):
        return
    if top.is_symlink() or (top.is_dir() and not os.access(top, os.R_OK | os.X_OK)):
        files.users[top] = "edited"
    elif top.is_dir():
        for path in sorted(top.iterdir()):
            yield from _walk(path, files)
        files.folders.append(top)
    else:
        yield top


def _ids_from_path(repo: RepoInfo, tree: Context) -> set[str]:
    """Return the ids that `init --all` makes: the folder's name, perhaps after its parents'."""
    parts = Path(repo.path).parts
    depth = len(tree.scan.relative(repo.path).split("/"))
    return {id_from_folder("-".join(parts[-length:])) for length in range(1, depth + 1)}


def _is_generated_json(path: Path, own: dict[str, Any]) -> bool:
    text = _text(path)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError):
        return False
    has_own_layout = text == json.dumps(content, indent=2, ensure_ascii=False) + "\n"
    return has_own_layout and is_part_of(content, own)


def _text(path: Path) -> str:
    """Return a file's text with the line endings that wsctl writes, or nothing if it is broken."""
    try:
        return Editor(str(path)).text.replace("\r\n", "\n")
    except BadInput:
        return ""
