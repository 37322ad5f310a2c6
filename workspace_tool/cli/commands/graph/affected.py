"""`wsctl graph affected`."""

from collections import Counter, defaultdict
from typing import Annotated

import typer

from workspace_tool.change.affected import Affected, ReachedRepo, list_affected
from workspace_tool.change.model import RepoChange
from workspace_tool.change.spared import Spared
from workspace_tool.change.symbols.results import KINDS, REACHES, Kind
from workspace_tool.cli.command import command
from workspace_tool.cli.inference_options import Dev, Infer, Scopes, inference
from workspace_tool.cli.output import Cell, Styled, echo, paragraph, table
from workspace_tool.cli.selectors import Since
from workspace_tool.core.context import Context
from workspace_tool.core.gaps import has_gaps
from wsctl_manifests.base.text import one_line, pluralize

_ITEMS_SHOWN = 5
_COUNTED: dict[Kind, tuple[str, str]] = {
    "removed": ("symbol", "removed"),
    "signature": ("signature", "changed"),
    "body": ("implementation", "changed"),
    "added": ("symbol", "added"),
}


def _print_change(change: RepoChange) -> None:
    since = f" since {change.base[:10]}" if change.base else ""
    services = f" Services: {', '.join(change.services)}." if change.services else ""
    files = f"{pluralize(len(change.files), 'file')} changed{since}.{services}"
    label = Styled(f"{change.repo}:", "bold")
    if change.symbols:
        paragraph(_describe_symbols(change), label=label)
        _print_some([f"{each.kind:<9}  {one_line(each.name)}" for each in change.symbols])
        paragraph(files, indent=2)
    else:
        paragraph(files, label=label)
        _print_some([one_line(file) for file in change.files])
    echo()


def _describe_symbols(change: RepoChange) -> str:
    counts = Counter(symbol.kind for symbol in change.symbols)
    parts = [
        f"{pluralize(counts[kind], noun)} {verb}"
        for kind, (noun, verb) in _COUNTED.items()
        if counts[kind]
    ]
    if change.bump is None:
        return f"{', '.join(parts)}. Not everything was read, so the version it needs is unknown."
    is_private = change.bump != "major" and counts["removed"]
    reason = ", as the removed symbols are private" if is_private else ""
    return f"{', '.join(parts)}. That needs a {change.bump} version{reason}."


def _print_some(items: list[str]) -> None:
    for item in items[:_ITEMS_SHOWN]:
        echo("  ", Styled(item, "dim"))
    if len(items) > _ITEMS_SHOWN:
        echo("  ", Styled(f"and {len(items) - _ITEMS_SHOWN:,} more", "dim"))


def _row(repo: ReachedRepo) -> tuple[Cell, ...]:
    notes = [f"through {repo.via}"] if repo.distance > 1 else []
    if repo.uses:
        use = min(repo.uses, key=lambda use: KINDS.index(use.kind))
        name = use.symbol.rpartition(".")[2]
        if use.kind == "removed":
            verdict = Styled(f"uses {name} (removed)", "red")
        else:
            verdict = Styled(f"check {name} ({use.kind})", "yellow")
        others = len({(each.file, each.line) for each in repo.uses}) - 1
        notes.insert(0, f"{use.file}:{use.line}" + (f", and {others:,} more" if others else ""))
    elif repo.reach == "unknown":
        verdict = Styled("uses unknown", "yellow")
    else:
        verdict = Styled("no use found", "")
    if repo.owners:
        notes.append(f"owned by {' '.join(repo.owners)}")
    return Styled(repo.id, "bold"), verdict, "; ".join(notes)


def _git_failed(result: Affected) -> bool:
    return any(finding.code == "change-unknown" for finding in result.findings)


def _print(result: Affected) -> None:
    caveat = ", as far as git could tell" if _git_failed(result) else ""
    if not caveat and result.changed and has_gaps(result.findings):
        caveat = ", but not everything was read"
    for change in result.changed:
        _print_change(change)
    if not result.changed:
        echo(f"No changes were found{caveat}.")
    elif not result.affected:
        paragraph(f"No other repo under {result.root} is affected{caveat}.")
    else:
        echo(f"This affects {pluralize(len(result.affected), 'repo')}{caveat}.\n")
        repos = sorted(result.affected, key=lambda repo: REACHES.index(repo.reach))
        table((), [_row(repo) for repo in repos])
        echo()
        paragraph("Some uses may be missing. Only their tests can clear them: `wsctl test`")
    _print_spared(result.spared)


def _print_spared(spared: list[Spared]) -> None:
    by_reason: dict[str, list[str]] = defaultdict(list)
    for repo in spared:
        by_reason[repo.reason].append(repo.id)
    if spared:
        echo(f"\n{pluralize(len(spared), 'repo')} left out:")
    for reason, ids in by_reason.items():
        paragraph(f"{', '.join(ids)}: {reason}", label="-", indent=2)


@command(
    _print,
    example="wsctl graph affected --since v1.2.0",
    exit_code=lambda result: int(_git_failed(result)),
)
def affected(
    context: Context,
    since: Since = None,
    everyone: Annotated[
        bool, typer.Option("--all", help="Look for changes in every repo, as at the root.")
    ] = False,
    infer: Infer = None,
    dev: Dev = False,
    scopes: Scopes = None,
) -> Affected:
    """List what changed, and the repos and lines that it affects.

    Changes are those since the merge base with REF, plus uncommitted and untracked files. Exits
    with 1 if git cannot answer for some repo.
    """
    return list_affected(context, since, everyone=everyone, infer=inference(infer, dev, scopes))
