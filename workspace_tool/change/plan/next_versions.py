"""Work out each package's next version, from its last release and the symbols changed since."""

from collections.abc import Mapping
from contextlib import suppress

from workspace_tool.change.model import Change, read_change
from workspace_tool.change.plan.packages import Package, Packages
from workspace_tool.change.plan.results import PackageRelease
from workspace_tool.change.plan.unreleased_work import Work
from workspace_tool.change.release.model import Release
from workspace_tool.change.symbols.compare import largest_bump
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import one_line
from wsctl_manifests.packages.versions.base import Bump, is_before, release_of, versions_in


class NextVersions:
    """`given` has the owner's versions, by the name of a repo or of a package."""

    def __init__(
        self, release: Release, packages: Packages, since: str | None, given: Mapping[str, str]
    ) -> None:
        self._release, self._packages, self._since, self._given = release, packages, since, given
        self._works: dict[tuple[str, str | None], Work | None] = {}
        self.findings: list[Finding] = []

    def work_of(self, change: Change) -> Work:
        """Return the work in a change."""
        return Work(change, self._packages.releasable(change.repo), self._packages.names)

    def in_step_with(self, package: Package) -> list[Package]:
        """Return the packages that share one version with a package, itself included."""
        others = self._packages.releasable(package.repo)
        if package.shares_version:
            return [other for other in others if other.shares_version]
        if package.stated_version or not package.tag:
            return [package]
        return [other for other in others if not other.stated_version and other.tag == package.tag]

    def step(self, group: list[Package]) -> list[PackageRelease]:
        """Return the next release of packages that share a version."""
        bumps = [self._bump(package) for package in group]
        known = largest_bump(filter(None, bumps))
        bump = known if known == "major" or None not in bumps else None
        package = group[0]
        names = [*(each.name for each in group), package.repo]
        following = next((self._given[name] for name in names if name in self._given), None)
        earlier, tagged = self._version_before_tag(package), package.tagged_version
        if earlier and following in (None, tagged):
            return [PackageRelease(p.name, p.ecosystem, earlier, tagged, bump) for p in group]
        version = self._released_version(package)
        needed = package.rules.next_version(version, bump) if version and bump else None
        if following is None:
            following = self._prepared_version(package, version, needed) or needed
        else:
            self._check_given(package, following, version, needed)
        return [PackageRelease(p.name, p.ecosystem, version, following, bump) for p in group]

    def has_new_ranges(self, package: Package) -> bool:
        """Return whether a package's shipped ranges have changed since its release tag."""
        work = self._work_since(package, self._tag_ref(package)) if package.tag else None
        return work is not None and package.folder in work.edited_folders

    def _version_before_tag(self, package: Package) -> str | None:
        """Return the version at `--since`, if all the work since then has been tagged already."""
        since, tagged = self._given_since(package), package.tagged_version
        if not (since and tagged and package.stated_version in ("", tagged)):
            return None
        work = self._work_since(package, since)
        later = self._work_since(package, self._tag_ref(package))
        if work is None or later is None or package in later.packages_with_work:
            return None
        earlier = work.former_version(package) or next(iter(versions_in(since)), None)
        return earlier if earlier and is_before(earlier, tagged) else None

    def _released_version(self, package: Package) -> str | None:
        """A package file may already name the next version, so read it as it was at the base."""
        if package.stated_version in ("", package.tagged_version):
            return package.tagged_version
        work = self._work_since(package, self._tag_ref(package) or self._given_since(package))
        if work is None:
            return package.stated_version
        former = work.former_version(package)
        return None if former is None else former or package.tagged_version

    def _prepared_version(
        self, package: Package, version: str | None, needed: str | None
    ) -> str | None:
        """Return the version that the package's files were raised to, if it is high enough."""
        stated = package.stated_version
        if not stated or (version and not is_before(version, stated)):
            return None
        prepared = release_of(stated) if package.rules.is_prerelease(stated) else stated
        return None if needed and is_before(prepared, needed) else prepared

    def _bump(self, package: Package) -> Bump | None:
        work = self._work_since(package, self._given_since(package) or self._tag_ref(package))
        if work is None or package not in work.packages_with_work:
            return "patch"
        symbols = work.change.symbols
        self.findings += symbols.findings
        kinds = {each.kind for each in symbols.symbols if package in work.owners_of(each.file)}
        if symbols.bump in ("major", "minor") and len(work.packages_with_work) > 1:
            is_shared = any(not work.owners_of(each.file) for each in symbols.symbols)
            if not is_shared and not kinds & {"removed", "signature"}:
                return "minor" if "added" in kinds else "patch"
        if symbols.bump in ("minor", "patch") and any(
            each.kind in ("removed", "signature") for each in symbols.symbols
        ):
            # A private name counts once a consumer uses it.
            consumers = self._release.effect.graph.pred[package.repo]
            folders = filter(None, map(self._release.repos.folders.get, consumers))
            return largest_bump([symbols.bump, *(symbols.find_uses(at).bump for at in folders)])
        return symbols.bump

    def _tag_ref(self, package: Package) -> str | None:
        return package.tag and f"refs/tags/{package.tag}"

    def _given_since(self, package: Package) -> str | None:
        return self._since if package.repo == self._release.libraries[0] else None

    def _work_since(self, package: Package, ref: str | None) -> Work | None:
        """Return None for a repo that has no history to compare with."""
        key, release = (package.repo, ref), self._release
        if key not in self._works:
            self._works[key] = None
            with suppress(BadInput, KeyError):
                folder = release.repos.folders[package.repo]
                change = read_change(release.tree, package.repo, folder, ref)
                same = release.changes.get(package.repo)  # Its symbols may be known already.
                self._works[key] = self.work_of(
                    same if same and same.base == change.base else change
                )
        return self._works[key]

    def _check_given(
        self, package: Package, given: str, version: str | None, needed: str | None
    ) -> None:
        if not package.rules.is_version(given):
            message = f"'{one_line(given, 80)}' is not a version that {package.name} can have."
            raise BadInput("usage", message, f"Give one such as {needed or '2.0.0'}.")
        is_final = version and not package.rules.is_prerelease(version)
        if version and (given == version or is_before(given, version)) and is_final:
            message = f"{package.name} is at {version} already, so {given} cannot be next."
            raise BadInput("usage", message, "Give a later version.")
        if needed and is_before(given, needed):
            message = f"its changed symbols call for {package.name} {needed}, but {given} was given"
            hint = "A consumer whose range admits it gets the change without asking for it."
            self.findings.append(Finding("version-too-low", "warning", package.repo, message, hint))


def unknown_version(repo: str, package: PackageRelease) -> Finding:
    """Return the finding for a package that has no next version."""
    if package.version is None:
        cause = "it has no version in its package files, and no release tag"
    elif package.bump is None:
        cause = "not all of its changed symbols could be read"
    else:
        cause = f"{package.version} is a date"
    message = f"the next version of {package.name} is unknown, because {cause}"
    hint = f"Give it with --version {package.name}=VERSION. No range on it was checked."
    return Finding("version-unknown", "warning", repo, message, hint)
