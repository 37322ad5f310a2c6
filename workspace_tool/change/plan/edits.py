"""Decide how each range must change for a next version, and which lock files follow."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from msgspec import structs

from workspace_tool.change.plan.packages import Package
from workspace_tool.change.plan.ranges import Range
from workspace_tool.change.plan.results import Edit, LockFile, PackageRelease
from workspace_tool.change.plan.rewrite import EDITABLE, PackageText
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.packages.versions import rules_for
from wsctl_manifests.packages.versions.base import InvalidRange, numbers_of
from wsctl_manifests.packages.versions.clauses import CLAUSE


class RangeEdits:
    """Collects the edits. `folders` has the checkout of each repo that wsctl may write in."""

    def __init__(self, folders: dict[str, str]) -> None:
        self._folders = folders
        self._read = cache(_read_text)
        self.edits: list[Edit] = []
        self.lock_files: list[LockFile] = []
        self.findings: list[Finding] = []

    def add(
        self,
        package: Package,
        step: PackageRelease,
        ranges: list[Range],
        needs: Callable[[Range], bool],
    ) -> list[Range]:
        """Plan for a package's next version, and return the requirements that will change.

        `needs` says whether the code behind a requirement works only with that version.
        """
        changed = []
        for sharing in self._by_place(ranges):
            first, is_needed = sharing[0], any(map(needs, sharing))
            try:
                edit = _edit_for(first, package, step.next_version or "", is_needed=is_needed)
            except InvalidRange:
                self.findings.append(first.unparsed())
                continue
            if edit is None:
                continue
            if _is_for_older_systems(first, ranges):
                cause = "it is one of several ranges, each for other systems"
                self.edits.append(structs.replace(edit, to=None, by_hand=cause))
            elif not is_needed and _tests_an_old_version(first, package, step):
                cause = f"it excludes {step.version} too, so it may test an old version on purpose"
                self.edits.append(structs.replace(edit, by_hand=cause))
            else:
                self.edits.append(structs.replace(edit, by_hand=self._why_by_hand(edit)))
                changed += sharing
        return changed

    def _by_place(self, ranges: list[Range]) -> list[list[Range]]:
        """Group the requirements that share a written range. Note those that have none to edit."""
        by_place = defaultdict(list)
        for each in ranges:
            text = self._read(each.file)
            if text and text.is_lock_file:
                self.lock_files.append(LockFile(each.repo, each.provider, each.file))
            elif each.is_known:
                by_place[each.place].append(each)
            else:
                self.findings.append(each.unknown())
            self.lock_files += self._lock_files_of(each)
        return list(by_place.values())

    def _why_by_hand(self, edit: Edit) -> str | None:
        folder, text = self._folders.get(edit.repo), self._read(edit.file)
        if edit.to is None:
            return (
                f"it rules {edit.version} out; if another version is next, give it with --version"
            )
        if edit.ecosystem == "go" and edit.reason == "excluded":
            return "a new major version has a new module path, in the imports too"
        if edit.ecosystem not in EDITABLE:
            return "wsctl edits only the files of Python, npm and Cargo"
        if folder is None or not Path(edit.file).resolve().is_relative_to(folder):
            return "the file is outside the repo, or the repo is outside the root"
        if text is None or not text.has(edit):
            return "the range is not spelled out on that line"
        return None if os.access(edit.file, os.W_OK) else "the file is read-only"

    def _lock_files_of(self, each: Range) -> Iterator[LockFile]:
        """Yield those of the nearest folder that has any, which may be a workspace's."""
        names, top = rules_for(each.dependency.ecosystem).lock_files, self._folders.get(each.repo)
        for folder in Path(each.file).parents:
            if top is None or not folder.is_relative_to(top):
                return
            found = [folder / name for name in names if (folder / name).is_file()]
            yield from (LockFile(each.repo, each.provider, str(path)) for path in found)
            if found:
                return


def _edit_for(each: Range, package: Package, version: str, *, is_needed: bool) -> Edit | None:
    rules, old = package.rules, each.constraint
    is_admitted = rules.admits(old, version)
    if is_admitted and not is_needed:
        return None
    # The packages of one repo are built together, so an old version is of no use to them.
    is_raised = is_needed or each.repo == each.provider
    new = rules.require(old, version) if is_raised else rules.widen(old, version)
    if new == old:
        return None
    return Edit(
        repo=each.repo,
        provider=each.provider,
        file=each.file,
        line=each.line,
        from_=old,
        to=new,
        package=package.name,
        ecosystem=package.ecosystem,
        version=version,
        reason="lower-bound" if is_admitted else "excluded",
    )


def _tests_an_old_version(each: Range, package: Package, step: PackageRelease) -> bool:
    """Return whether a range is like a pin in `requirements/tests-min.in`."""
    is_dev_pin = not each.is_shipped and each.constraint.startswith("==")
    return is_dev_pin and not package.rules.may_admit(each.constraint, step.version or "")


def _is_for_older_systems(each: Range, ranges: list[Range]) -> bool:
    """Return whether a range is like `<2; python_version < "3.8"`, beside a later one."""

    def highest(other: Range) -> list[int]:
        clauses = CLAUSE.finditer(other.constraint)
        bounds = (numbers_of(c["version"]) for c in clauses if not c["operator"].startswith("<"))
        return max(bounds, default=[])

    def is_alternative(other: Range) -> bool:
        one, another = each.dependency, other.dependency
        have_markers = ";" in one.requirement and ";" in another.requirement
        are_in_one_entry = one.line == another.line and each.line != other.line
        is_alike = (one.file, one.scope) == (another.file, another.scope)
        return one.ecosystem == "python" and is_alike and (have_markers or are_in_one_entry)

    return any(is_alternative(other) and highest(other) > highest(each) for other in ranges)


def _read_text(path: str) -> PackageText | None:
    try:
        return PackageText(path)
    except (OSError, ParseError, UnicodeError):
        return None
