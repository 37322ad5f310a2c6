"""Find the project that satisfies a requirement: by path, by git remote, or else by name."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, cached_property

from wsctl_manifests.packages.ecosystems.base import Requirement, TakenBy
from wsctl_manifests.packages.files import PackageFile, enclosing
from wsctl_manifests.packages.published_images import published_namespaces
from wsctl_manifests.repo.paths import is_within, real_path, self_and_parents
from wsctl_manifests.repo.remotes import Addresses, Remote, parse_url

Candidates = dict[str, str]
"""The projects that could satisfy a requirement, each with the name of its package, or ""."""

_MAX_URL_PARTS = 20


class Providers:
    """An index of what the projects publish. `projects` maps their real paths to their ids."""

    def __init__(self, projects: Mapping[str, str], files: Iterable[PackageFile]) -> None:
        self._projects = projects
        self._by_name: dict[tuple[str, str], list[PackageFile]] = defaultdict(list)
        self._by_folder: dict[tuple[str, str], str] = {}
        self._addresses = Addresses()
        self._published_namespaces = cache(published_namespaces)
        for file in files:
            for name in file.package.names:
                self._by_name[file.ecosystem, name].append(file)
            if file.package.name:
                self._by_folder.setdefault((file.ecosystem, file.folder), file.package.name)

    def find(self, file: PackageFile, wanted: Requirement) -> Candidates:
        """Return the best matches for a requirement. The file's own project can be one."""
        if wanted.folder:
            return self._at(file, wanted.folder)
        publishers = self._publishers(file, wanted)
        if wanted.url:
            for url in self._addresses.spellings(wanted.url, file.project):
                if found := self._at_url(file, wanted, url, publishers):
                    return found
            if not wanted.is_url_a_guess:  # A repo whose remote is another one is not meant.
                publishers = [one for one in publishers if not self._hosted(one.project)]
        if publishers:
            return _best(file, wanted, publishers)
        for name in wanted.repo_names:
            named = [
                project
                for project in self._by_repo_name.get(name, ())
                if self._is_publisher(project, wanted)
            ]
            if named:
                return dict.fromkeys([file.project] if file.project in named else named, "")
        return {}

    def lookalikes(self, wanted: Requirement) -> Candidates:
        """Return the repos that are named like an image, for one that `find` does not know."""
        if not wanted.namespace or wanted.owner:  # With an owner, it is known to be another's.
            return {}
        named = (self._by_repo_name.get(name, ()) for name in wanted.repo_names)
        return dict.fromkeys(next(filter(None, named), ()), "")

    def taken_by(self, file: PackageFile, wanted: Requirement, provider: str) -> TakenBy:
        """Return how a file gets a requirement from a project that satisfies it."""
        if wanted.folder or wanted.is_local or self._is_linked(file, wanted, provider):
            return wanted.taken_by if wanted.folder and wanted.taken_by else "path"
        return wanted.taken_by or ("url" if wanted.url else "name")

    def _is_linked(self, file: PackageFile, wanted: Requirement, provider: str) -> bool:
        """Return whether a workspace gives a file the provider's folder in place of a release."""
        if wanted.url and not wanted.taken_by:
            return False
        return any(
            other.project == provider
            and other.workspace == file.workspace
            and other.listed_by is not None
            and other.listed_by.package.links_members
            for name in wanted.names[:1]
            for other in self._by_name.get((file.ecosystem, name), ())
        )

    def _at(self, file: PackageFile, folder: str) -> Candidates:
        """Return the project around a folder, even if the project no longer has that folder."""
        real = real_path(folder)
        project = enclosing(real, self._projects)
        if project is None:
            return {}
        package = self._by_folder.get((file.ecosystem, real), "")
        # Under a project that holds both, a missing folder may be a repo that is not cloned.
        if not package and is_within(file.project, project) and not os.path.isdir(real):
            return {}
        return {project: package}

    def _publishers(self, file: PackageFile, wanted: Requirement) -> list[PackageFile]:
        for name in wanted.names:
            found = [
                other
                for other in self._by_name.get((file.ecosystem, name), ())
                if _is_visible(other, file, wanted) and self._has_owner(other.project, wanted.owner)
            ]
            if found:
                return found
        return []

    def _at_url(
        self, file: PackageFile, wanted: Requirement, url: str, publishers: list[PackageFile]
    ) -> Candidates:
        remote, subfolder = parse_url(url)
        checkouts = self._checkouts_of(remote)
        inside = [
            one for one in publishers if any(is_within(one.project, top) for top in checkouts)
        ]
        if inside:
            return _best(file, wanted, inside)
        if not checkouts and url.startswith(("/", "file:")):
            path = re.split("[#?@]", url.rpartition("file:")[2])[0]
            return self._at(file, "/" + path.lstrip("/"))
        found: Candidates = {}
        for top in checkouts:
            found |= self._at(file, os.path.join(top, subfolder)) or {top: ""}
        return found

    def _checkouts_of(self, wanted: Remote) -> list[str]:
        """Return the clones of a repo. The address may go on, to a folder or an archive in it."""
        parts = wanted.path.split("/")[:_MAX_URL_PARTS]
        for length in range(len(parts), 0, -1):
            entries = self._by_remote_path.get("/".join(parts[:length]), ())
            if found := [project for project, remote in entries if remote.is_on(wanted.host)]:
                return found
        return []

    def _hosted(self, project: str) -> list[Remote]:
        """Return the remotes on a server, of the checkout that a project is in."""
        tops = (up for up in self_and_parents(project) if os.path.lexists(os.path.join(up, ".git")))
        return [
            remote
            for remote in self._addresses.of_checkout(next(tops, project))
            if len(remote.host) > 2
        ]

    def _is_publisher(self, project: str, wanted: Requirement) -> bool:
        """Return whether a repo with the right name is the one that a requirement means."""
        if not wanted.namespace:
            return self._has_owner(project, wanted.owner)
        # A company's own registry, such as `registry.acme.com`, has the owner in its host name.
        owners = [wanted.owner] if wanted.owner else wanted.namespace.split(".")
        if any(self._has_owner(project, owner) for owner in owners if owner):
            return True
        return wanted.namespace in self._published_namespaces(project)

    def _has_owner(self, project: str, owner: str) -> bool:
        remotes = self._hosted(project) if owner else []
        return not remotes or any(remote.owner == owner for remote in remotes)

    @cached_property
    def _by_remote_path(self) -> dict[str, list[tuple[str, Remote]]]:
        index = defaultdict(list)
        for project in self._projects:
            for remote in self._addresses.of_checkout(project):
                index[remote.path].append((project, remote))
        return index

    @cached_property
    def _by_repo_name(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for project, repo_id in self._projects.items():
            remote_names = (remote.name for remote in self._addresses.of_checkout(project))
            for name in {repo_id.lower(), os.path.basename(project).lower(), *remote_names}:
                index[name].append(project)
        return index


def _is_visible(other: PackageFile, file: PackageFile, wanted: Requirement) -> bool:
    """Return whether a package can satisfy a requirement in `file` by its name."""
    if other.is_published:
        return True
    if other is file:
        return False
    shares_workspace = file.workspace is not None and file.workspace == other.workspace
    return shares_workspace or (
        not other.is_dev and (wanted.is_local or other.project == file.project)
    )


def _best(file: PackageFile, wanted: Requirement, publishers: list[PackageFile]) -> Candidates:
    """Prefer the file's workspace, then a repo's main packages, then the file's own project.

    A copy that merely lies in the project, such as a folder of type stubs, is not installed.
    """

    def rank(other: PackageFile) -> tuple[bool, ...]:
        shares_workspace = file.workspace is not None and file.workspace == other.workspace
        is_own, is_main = other.project == file.project, other.is_top or bool(other.listed_by)
        return is_own and (is_main or wanted.is_local), shares_workspace, is_main, is_own

    best = max(map(rank, publishers))
    return {
        other.project: other.package.name for other in reversed(publishers) if rank(other) == best
    }
