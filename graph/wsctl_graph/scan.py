"""Read the repos of a tree, and look them up by path or name."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from wsctl_graph.settings import ScanSettings
from wsctl_graph.walk import Walk
from wsctl_manifests.base.errors import BadInput, NotFound, did_you_mean
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.shell import quote
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.declarations import relative_path
from wsctl_manifests.repo.git_layout import find_layout
from wsctl_manifests.repo.identity import id_from_folder
from wsctl_manifests.repo.info import RepoInfo, read_repo
from wsctl_manifests.repo.paths import MARKER, TREE_FILE, is_repo, real_path
from wsctl_manifests.repo.worktrees import resolve_checkout


class Scan:
    """The repos under a root. Repos passed as `known` are used as they are, and not reread."""

    def __init__(self, root: str, settings: ScanSettings, known: Iterable[RepoInfo] = ()) -> None:
        walk = self._walk = Walk(root, settings)
        self.root = root
        self.max_depth = settings.max_depth
        self._exclusion = settings.exclusion() if settings.exclude else None
        self.git_roots = walk.git_roots
        self.leftovers = walk.leftovers
        """The folders in which git left the mail of a package that it moved or deleted."""
        self.folder_findings = walk.findings
        self._by_path = {repo.path: repo for repo in known}
        for checkout in walk.checkouts:
            if checkout.paths.repo not in self._by_path:
                self._by_path[checkout.paths.repo] = read_repo(checkout)
        self.repos = sorted(self._by_path.values(), key=lambda repo: (repo.key, repo.path))
        self._members = set(self.repos)
        self._by_id: dict[str, list[RepoInfo]] = defaultdict(list)
        self._by_alias: dict[str, list[RepoInfo]] = defaultdict(list)
        for repo in self.repos:
            self._by_id[repo.key].append(repo)
            for alias in {normalize_name(alias) for alias in repo.manifest.aliases}:
                self._by_alias[alias].append(repo)

    def __contains__(self, repo: RepoInfo) -> bool:
        return repo in self._members

    def by_name(self, name: str) -> Sequence[RepoInfo]:
        """Return the repos with this id, or if there are none, those with this alias."""
        key = normalize_name(name)
        return self._by_id.get(key) or self._by_alias.get(key) or ()

    def at(self, folder: str) -> RepoInfo | None:
        """Return the repo in a folder, which may be outside the tree."""
        if not is_repo(folder):
            return None
        real = real_path(folder)
        if real not in self._by_path:
            checkout = resolve_checkout(real)
            main = self._by_path.get(checkout.paths.repo) or read_repo(checkout)
            self._by_path[real] = self._by_path[main.path] = main
        return self._by_path[real]

    def one(self, name: str) -> RepoInfo:
        """Return the one repo with an id, an alias or a path from the root, or raise an error."""
        repos = self.by_name(name)
        if len(repos) > 1:
            paths = ", ".join(self.relative(repo.path) for repo in repos)
            message = f"Several repos are called '{name}': {paths}."
            raise BadInput("target-ambiguous", message, "Specify one of those paths instead.")
        found = repos[0] if repos else name and self.at(os.path.join(self.root, name))
        if not found:
            hint = Hint(
                did_you_mean(name, (repo.id for repo in self.repos)), "See ", wsctl("repos"), "."
            )
            raise NotFound("repo-unknown", f"No repo under {self.root} is called '{name}'.", hint)
        return found

    def members(self, workspace: str) -> list[RepoInfo]:
        """Return the repos of a workspace."""
        key = normalize_name(workspace)
        return [
            repo for repo in self.repos if key and normalize_name(repo.manifest.workspace) == key
        ]

    def is_excluded(self, folder: str) -> bool:
        """Return whether `scan.exclude` matches a folder."""
        return self._exclusion is not None and self._exclusion(f"{self.relative(folder)}/")

    def relative(self, path: str) -> str:
        """Return a path for display: relative to the root, with forward slashes."""
        if path.startswith(self.root + os.sep):
            return path[len(self.root) + 1 :].replace(os.sep, "/")
        return relative_path(path, self.root)

    def duplicate_finding(self, repo: RepoInfo) -> Finding | None:
        """Return an `identity-duplicate` finding if another repo in the tree has the same id."""
        duplicates = self._by_id.get(repo.key, ())
        if len(duplicates) < 2:
            return None
        paths = ", ".join(self.relative(duplicate.path) for duplicate in duplicates[:5])
        message = f"{len(duplicates)} repos have the id '{repo.id}': {paths}"
        hint = self._duplicate_hint(duplicates)
        field = repo.manifest.id_field
        file, line = repo.manifest.file or repo.paths.plugin_dir, field.line if field else None
        return Finding("identity-duplicate", "error", repo.id, message, hint, file=file, line=line)

    def _duplicate_hint(self, duplicates: Sequence[RepoInfo]) -> str:
        for repo in duplicates[:5]:
            layout = find_layout(repo.path)
            if layout and not layout.has_plain_git_folder and not layout.is_valid():
                return (
                    f"{self.relative(repo.path)} seems to be a worktree of a clone that has moved. "
                    f"In that clone, run `git worktree repair {quote(layout.top)}`."
                )
        return Hint(
            "Change one id with ", wsctl("audit identity --pin PATH=ID", complete=False), "."
        )

    def unscanned_finding(self, name: str, folder: str) -> Finding:
        """Return a `repo-unscanned` finding for a repo that the walk does not reach."""
        relative = self.relative(folder)
        depth = relative.count("/") + 1
        if depth > self.max_depth:
            cause = f"it is {depth} folders below the root, and scan.max_depth is {self.max_depth}"
            hint = Hint("Run ", wsctl("config set scan.max_depth", str(depth), folder=self.root))
        else:
            cause = f"the scan does not enter {relative.rpartition('/')[0] or relative}"
            hint = Hint("Move it")
        hint = Hint(hint, f", or add it to scan.exclude in {TREE_FILE} if it does not matter.")
        message = f"the repo was not read, because {cause}"
        return Finding("repo-unscanned", "warning", name, message, hint, folder)

    @cached_property
    def unscanned_findings(self) -> list[Finding]:
        """Findings for the repos under the root that the walk passed over."""
        folders, given_up_at = self._walk.look_beyond()
        found = [
            self.unscanned_finding(id_from_folder(os.path.basename(folder)), folder)
            for folder in folders
            if self._by_path.get(folder) not in self._members
        ]
        if given_up_at:
            message = "there are too many folders beyond scan.max_depth to search them for repos"
            hint = f"Add the folders that hold no repos to scan.exclude in {TREE_FILE}."
            found.append(Finding("repo-unscanned", "warning", None, message, hint, given_up_at))
        return found

    def findings(self) -> list[Finding]:
        """Return findings for what could not be read or was left out, and for an empty tree."""
        found = self.folder_findings + self.unscanned_findings
        found += [finding for repo in self.repos for finding in repo.file_findings]
        if not self.repos:
            message = f"no folder down to {self.max_depth} levels below {self.root} has {MARKER}/"
            hint = Hint(
                "See your git repos with ",
                wsctl("destinations --graph --infer"),
                ", and adopt them with ",
                wsctl("setup"),
                ".",
            )
            found.append(Finding("tree-empty", "warning", None, message, hint))
        return found
