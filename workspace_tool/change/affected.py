"""`wsctl graph affected`: what changed according to git, and which repos that reaches."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct, structs

from workspace_tool.change.checkouts import checkout_folders, current_key, member_keys
from workspace_tool.change.model import Change, RepoChange, read_change
from workspace_tool.change.spared import Spared, follow
from workspace_tool.change.symbols.results import REACHES, Reach, Use
from workspace_tool.core.context import Context
from workspace_tool.core.gaps import find_gaps
from wsctl_graph.dependencies.affected import AffectedRepo, find_dependants
from wsctl_graph.dependencies.graph import with_requirements
from wsctl_graph.model import Infer
from wsctl_graph.network import Graph
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding, Report


class ReachedRepo(AffectedRepo, frozen=True):
    """An affected repo, and its lines that use a changed symbol. Some may be missing."""

    reach: Reach
    uses: list[Use]


class Uses(Struct, frozen=True):
    """What the changes reach in one dependant."""

    reach: Reach = "unknown"
    uses: list[Use] = []
    findings: list[Finding] = []


class Affected(Report):
    """The repos that changed, and those that the changes reach, nearest first."""

    changed: list[RepoChange]
    affected: list[ReachedRepo]
    spared: list[Spared] = []
    root: str = ""
    """The folder that was searched for dependants."""


class Effect(Struct, frozen=True):
    """Some changes, and the repos that they reach."""

    changes: list[Change]
    """Only those that have changed files."""
    affected: list[AffectedRepo]
    graph: Graph
    """The dependency graph, with the requirements on packages that the changes removed."""
    findings: list[Finding]
    """They include what could not be read in the tree."""
    spared: list[Spared] = []


def list_affected(
    context: Context, since: str | None = None, *, everyone: bool = False, infer: Infer = None
) -> Affected:
    """Find the changes in the current repo, or in every repo, and the repos that they reach."""
    tree = context.change_tree(infer)
    effect = find_effect(tree, since, everyone=everyone)
    changed = [change.summary() for change in effect.changes]
    findings = list(effect.findings)
    for change in effect.changes:
        findings += [structs.replace(each, repo=change.repo) for each in change.symbols.findings]
    folders, affected = checkout_folders(tree, effect.graph), []
    reaching = changes_by_dependant(tree, effect)
    for repo in effect.affected:
        folder = folders.get(repo.id) or effect.graph.nodes[repo.id]["info"].path
        found = find_uses(repo.id, folder, reaching[repo.id])
        affected.append(ReachedRepo(**structs.asdict(repo), reach=found.reach, uses=found.uses))
        findings += found.findings
    findings = list(dict.fromkeys(findings))
    return Affected(changed, affected, effect.spared, tree.root, findings=findings)


def changes_by_dependant(tree: Context, effect: Effect) -> dict[str, list[Change]]:
    """Return the changes in each repo's providers. Even an indirect dependant can import one."""
    changes = defaultdict(list)
    for change in effect.changes:
        for repo in find_dependants(effect.graph, change.repo, tree.inference.scopes):
            changes[repo.id].append(change)
    return changes


def find_uses(repo: str, folder: str, changes: Sequence[Change]) -> Uses:
    """Return the lines of a dependant's checkout that use a symbol which these changes touch."""
    diffs = [change.symbols for change in changes if change.repo != repo]
    found = [symbols.find_uses(folder) for symbols in diffs]
    reaches: list[Reach] = [each.reach for each in found] or ["unknown"]
    reach = min(reaches, key=REACHES.index)
    findings = [structs.replace(one, repo=repo) for each in found for one in each.findings]
    return Uses(reach, [use for each in found for use in each.uses], findings)


def find_effect(tree: Context, since: str | None, *, everyone: bool = False) -> Effect:
    """Read the change in the current repo and its members, or at the root in every repo."""
    folders = checkout_folders(tree, tree.dependencies)
    current = None if everyone else current_key(tree, folders)
    changes, findings = read_changes(
        tree, {current: folders[current]} if current else folders, since
    )
    if current:
        others, unknown = member_changes(tree, other_than=current)
        changes, findings = changes + others, findings + unknown
    if since is None and changes and all(change.is_base_head for change in changes):
        message = "HEAD is already on the default branch, and nothing is uncommitted"
        hint = "Say what to compare with, such as --since HEAD~1 or --since v1.2.0."
        repo = current or (changes[0].repo if len(folders) == 1 else None)
        findings.append(Finding("base-is-head", "warning", repo, message, hint))
    return effect_of(tree, changes, findings)


def member_changes(tree: Context, *, other_than: str) -> tuple[list[Change], list[Finding]]:
    """Read what the other members have changed on the branch."""
    folders = checkout_folders(tree, tree.dependencies)
    others = {key: folders[key] for key in member_keys(tree) if key != other_than}
    try:
        return read_changes(tree, others, None)
    except BadInput as error:
        return [], [_unknown(key, error) for key in others]


def effect_of(tree: Context, changes: Sequence[Change], findings: Sequence[Finding] = ()) -> Effect:
    """Follow changes through the dependency graph."""
    changed = [change for change in changes if change.files]
    former = [each for change in changed for each in change.former_requirements]
    graph = with_requirements(tree.dependencies, former)
    gaps = find_gaps(tree, {change.path for change in changed})
    followed = follow(graph, changed, tree.inference.scopes)
    return Effect(changed, followed.affected, graph, [*findings, *gaps.findings], followed.spared)


def read_changes(
    tree: Context, folders: Mapping[str, str], since: str | None
) -> tuple[list[Change], list[Finding]]:
    """Read the change in each folder.

    A repo for which git cannot tell is a finding. If that is true of all, it is an error.
    """
    with ThreadPoolExecutor() as pool:
        futures = {k: pool.submit(read_change, tree, k, at, since) for k, at in folders.items()}
    changes, findings, errors = [], [], []
    for key, future in futures.items():
        try:
            change = future.result()
        except BadInput as error:
            errors.append(error)
            findings.append(_unknown(key, error))
        else:
            changes.append(change)
            findings += change.findings
    if errors and not changes:
        raise errors[0]
    return changes, findings


def _unknown(repo: str, error: BadInput) -> Finding:
    return Finding("change-unknown", "error", repo, error.message, error.full_hint)
