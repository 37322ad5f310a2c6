"""`change plan --apply`: make the plan's edits, on the change's branch only.

Each file is replaced whole, and an edit that is made drops out of the plan without changing the
rest of it. So after a kill, the same command makes the edits that are left.
"""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from msgspec import structs

from workspace_tool.change.branches import Member, start_change
from workspace_tool.change.plan.plan import plan_of
from workspace_tool.change.plan.results import AppliedPlan, Edit, ReleasePlan
from workspace_tool.change.plan.rewrite import PackageText
from workspace_tool.change.release.model import Release, read_release, release_tree
from workspace_tool.core.context import Context
from wsctl_manifests.base import atomic
from wsctl_manifests.base.errors import BadInput, TryAgain
from wsctl_manifests.repo.git_layout import find_layout


def apply_plan(
    context: Context,
    *,
    since: str | None = None,
    versions: Mapping[str, str] | None = None,
    dry_run: bool = False,
) -> AppliedPlan:
    """Make the edits of the plan. A dependant that is not a member yet gets a worktree."""
    release = read_release(release_tree(context), since)
    release.require_own_branch("the edits")
    plan = _complete_plan(release, since, versions)
    joined: list[Member] = []
    obstacles: dict[str, str] = {}
    while outsiders := _outsiders(release, plan) - obstacles.keys() - {m.repo for m in joined}:
        joined += _join(release, sorted(outsiders), obstacles, dry_run=dry_run)
        if not dry_run:  # A branch can have other files than the main checkout that was read.
            tree = release.tree.reloaded().dependency_tree().seen_from(release.tree.cwd)
            release = read_release(tree, since)
            plan = _complete_plan(release, since, versions)
    plan.edits = [
        structs.replace(edit, by_hand=edit.by_hand or obstacles.get(edit.repo))
        for edit in plan.edits
    ]
    by_file = defaultdict(list)
    for edit in plan.edits:
        if not edit.by_hand:
            by_file[str(Path(edit.file).resolve())].append(edit)
    if not dry_run:
        contents = {path: _edited(path, edits, release) for path, edits in by_file.items()}
        for path, content in contents.items():
            atomic.write_resumably(path, content)
    return AppliedPlan(
        **structs.asdict(plan), written=list(by_file), joined=joined, dry_run=dry_run
    )


def _complete_plan(
    release: Release, since: str | None, versions: Mapping[str, str] | None
) -> ReleasePlan:
    plan = plan_of(release, since=since, versions=versions)
    for finding in plan.findings:
        if finding.code in ("version-unknown", "change-unknown", "base-is-head"):
            message = f"In {finding.repo}, {finding.message.rstrip('.')}. No file was edited."
            raise BadInput(finding.code, message, finding.full_hint)
    return plan


def _outsiders(release: Release, plan: ReleasePlan) -> set[str]:
    return {edit.repo for edit in plan.edits if not edit.by_hand} - set(release.members)


def _join(
    release: Release, repos: list[str], obstacles: dict[str, str], *, dry_run: bool
) -> list[Member]:
    """Make repos members. One that cannot have the branch gets the reason in `obstacles`."""
    try:
        started = start_change(release.tree, release.name or "", repos, dry_run=dry_run)
    except BadInput as error:
        if repos[1:]:
            return [
                new for repo in repos for new in _join(release, [repo], obstacles, dry_run=dry_run)
            ]
        obstacles[repos[0]] = error.message.rstrip(".")
        return []
    return [member for member in started.members if member.repo in repos]


def _edited(path: str, edits: list[Edit], release: Release) -> bytes:
    layout, text = find_layout(str(Path(path).parent)), PackageText(path)
    if layout is None or layout.branch != release.name or not all(map(text.has, edits)):
        message = (
            f"{path} changed, or left the branch, while wsctl was planning. No file was edited."
        )
        raise TryAgain("file-changed", message, "Run the command again.")
    return text.with_edits(edits)
