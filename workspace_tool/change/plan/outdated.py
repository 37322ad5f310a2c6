"""`wsctl deps outdated`: the ranges that exclude their provider's current version."""

from msgspec import Struct

from workspace_tool.change.plan.packages import Package
from workspace_tool.change.plan.ranges import read_packages, read_ranges
from workspace_tool.core.context import Context
from workspace_tool.core.gaps import find_gaps
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.packages.scopes import Scope
from wsctl_manifests.packages.versions.base import InvalidRange


class OutdatedRange(Struct, frozen=True):
    """A range in `repo` that excludes `version`, the current one of a package of `provider`."""

    repo: str
    provider: str
    constraint: str
    version: str
    file: str
    line: int | None
    package: str
    scope: Scope


class Outdated(Report):
    """The findings name what could not be compared."""

    outdated: list[OutdatedRange]
    checked: int
    unchecked: int


def list_outdated(context: Context) -> Outdated:
    """Compare each range in the tree with the version in its provider's main checkout."""
    tree = context.dependency_tree()
    shipped_last = sorted(read_ranges(tree, read_packages(tree)), key=lambda each: each.is_shipped)
    ranges = {each.place: each for each in shipped_last}
    outdated, problems = [], []
    for each in ranges.values():
        if not each.is_known or each.package is None:
            problems.append(each.unknown())
            continue
        version = each.package.version if each.constraint else None
        try:
            if version and not each.package.rules.admits_work_on(each.constraint, version):
                place = each.file, each.line, each.package.name, each.dependency.scope
                outdated.append(
                    OutdatedRange(each.repo, each.provider, each.constraint, version, *place)
                )
            elif each.constraint and not version:
                problems.append(_version_unknown(each.package))
        except InvalidRange:
            problems.append(each.unparsed())
    outdated.sort(key=lambda row: (row.repo, row.provider, row.file, row.line or 0))
    findings = find_gaps(tree).findings + sorted(
        dict.fromkeys(problems), key=lambda f: f.severity == "info"
    )
    return Outdated(outdated, len(ranges) - len(problems), len(problems), findings=findings)


def _version_unknown(package: Package) -> Finding:
    message = (
        f"{package.name} has no version in its package files, and no release tag, so the ranges "
        "on it were not checked"
    )
    hint = "Fetch its tags with `git fetch --tags`, or tag its last release."
    return Finding("version-unknown", "warning", package.repo, message, hint, package.checkout)
