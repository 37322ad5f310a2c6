"""`wsctl change plan`."""

from collections import defaultdict
from typing import Annotated

import typer

from workspace_tool.change.plan.apply import apply_plan
from workspace_tool.change.plan.plan import plan_release
from workspace_tool.change.plan.results import AppliedPlan, Edit, ReleasePlan, RepoRelease
from workspace_tool.cli.command import command
from workspace_tool.cli.commands.change.shared import SinceRelease
from workspace_tool.cli.commands.change.status import describe_base
from workspace_tool.cli.options import DryRun
from workspace_tool.cli.output import (
    Cell,
    Styled,
    echo,
    format_location,
    paragraph,
    short_path,
    table,
)
from workspace_tool.core.context import Context
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.hints import wsctl
from wsctl_manifests.base.text import format_list, one_line, pluralize
from wsctl_manifests.packages.ecosystems.python.pip import normalize


def _rows(stage: str, repo: RepoRelease) -> list[list[Cell]]:
    def cells(version: str | None, following: str | None, bump: str | None) -> list[Cell]:
        return [
            version or "-",
            Styled(following or "?", "cyan" if following else "yellow"),
            bump or "?",
        ]

    start: list[Cell] = [stage, Styled(repo.repo, "bold")]
    if not repo.packages:
        return [[*start, "-", repo.next_version or "-", "no package"]]
    if len(repo.packages) == 1 and normalize(repo.packages[0].name) == normalize(repo.repo):
        return [[*start, *cells(repo.version, repo.next_version, repo.bump)]]
    packages: list[list[Cell]] = [
        ["", f"└ {each.name}", *cells(each.version, each.next_version, each.bump)]
        for each in repo.packages
    ]
    return [[*start, "", "", ""], *packages]


def _print_edits(heading: str, edits: list[Edit]) -> None:
    if edits:
        echo(f"\n{heading}")
    for edit in edits:
        old, new = (
            one_line(edit.from_) or "any version",
            one_line(edit.to or f"admit {edit.version}"),
        )
        echo("  ", format_location(edit.file, edit.line))
        echo("    ", one_line(edit.package), " ", Styled(old, "red"), " → ", Styled(new, "green"))
        if edit.by_hand:
            paragraph(f"By hand: {edit.by_hand}.", indent=4)


def _print_open_ranges(plan: ReleasePlan) -> None:
    """Name the fixed repos whose last release would install the version that breaks it."""
    releases = {each.repo: each for stage in plan.stages for each in stage}
    exposed = defaultdict(list)
    for edit in plan.edits:
        is_break = edit.reason == "lower-bound" and releases[edit.provider].bump == "major"
        if is_break and edit.repo != edit.provider and edit.repo in releases:
            exposed[f"{edit.package} {edit.version}"].append(edit.repo)
    for package, repos in exposed.items():
        echo()
        names = format_list(sorted(set(repos)))
        paragraph(
            f"The old range in {names} admits {package}. Once that is out, new installs can break "
            "until the fix is released too."
        )


def _print_lock_files(plan: ReleasePlan) -> None:
    files = defaultdict(list)
    for each in plan.lock_files:
        files[each.provider].append(each.file)
    for repo in (release.repo for stage in plan.stages for release in stage):
        if files[repo]:
            echo(f"\nAfter the release of {repo}, refresh:")
        for file in files[repo]:
            echo("  ", one_line(short_path(file)))


def _print_plan(plan: ReleasePlan) -> None:
    paragraph(f"{', '.join(map(describe_base, plan.bases))}.", label="Compared:")
    if not plan.stages:
        return echo("There is nothing to release.")
    echo()
    rows = [
        row
        for at, stage in enumerate(plan.stages, 1)
        for repo in stage
        for row in _rows(str(at), repo)
    ]
    table(("stage", "repo", "version", "next", "bump"), rows)
    if plan.no_release:
        echo()
        paragraph(f"{', '.join(plan.no_release)}.", label="No edits to release:")
    automatic = [edit for edit in plan.edits if not edit.by_hand]
    is_applied = isinstance(plan, AppliedPlan) and not plan.dry_run
    _print_edits("Edited:" if is_applied else "Ranges to edit:", automatic)
    _print_edits("Ranges to edit by hand:", [edit for edit in plan.edits if edit.by_hand])
    _print_open_ranges(plan)
    _print_lock_files(plan)
    echo()
    return _print_ending(plan, len(automatic))


def _print_ending(plan: ReleasePlan, automatic: int) -> None:
    if not isinstance(plan, AppliedPlan):
        edits = (
            f"Add --apply to make {pluralize(automatic, 'edit')} on the branch. "
            if automatic
            else ""
        )
        return paragraph(f"{edits}Before you release, run `{wsctl('change status --check')}`.")
    files, joined = pluralize(len(plan.written), "file"), ", ".join(m.repo for m in plan.joined)
    if plan.dry_run:
        worktrees = f", and add {joined} to the change" if joined else ""
        return paragraph(f"Dry run: it would edit {files}{worktrees}. Nothing was written.")
    added = f"Added {joined} to the change. " if joined else ""
    edited = f"Edited {files}, without a commit." if plan.written else "No file was edited."
    test = wsctl("test", *(["--since", plan.bases[0].ref] if plan.bases[0].ref else []))
    return paragraph(
        f"{added}{edited} Set each package's own version yourself. An edit outdates test results, "
        f"so then run `{test}`."
    )


def _parse_versions(pairs: list[str]) -> dict[str, str]:
    versions: dict[str, str] = {}
    for pair in pairs:
        name, _, version = pair.partition("=")
        if not name or not version:
            message = f"--version takes REPO=VERSION, not '{one_line(pair, 80)}'."
            raise BadInput("usage", message, "Write it like --version lib=2.0.0.")
        if versions.setdefault(name, version) != version:
            raise BadInput("usage", f"--version gives {name} two versions.", "Keep one of them.")
    return versions


@command(_print_plan, example="wsctl change plan\nwsctl change plan --version lib=2.0.0 --apply")
def plan(
    context: Context,
    since: SinceRelease = None,
    version: Annotated[
        list[str] | None,
        typer.Option(metavar="REPO=VERSION", help="The next version of a repo, or of a package."),
    ] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Edit the ranges, on the branch.")] = False,
    dry_run: DryRun = False,
) -> ReleasePlan:
    """Give the order of release, with versions and ranges.

    --apply edits the ranges of Python, npm and Cargo. It does not set a package's own version,
    commit, tag, publish or lock.
    """
    versions = _parse_versions(version or [])
    if apply:
        return apply_plan(context, since=since, versions=versions, dry_run=dry_run)
    return plan_release(context, since=since, versions=versions)
