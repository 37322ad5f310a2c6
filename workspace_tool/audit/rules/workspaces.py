"""Do the workspaces look as their owner meant them?"""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator

from workspace_tool.audit.fixes import FixPlan
from workspace_tool.audit.rule import Fix, Rule, ScopedFinding
from workspace_tool.core.context import Context
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import normalize_name, pluralize
from wsctl_manifests.repo import RepoInfo

_PUNCTUATION = re.compile(r"[\s!-/:-@\[-`{-~\u00b7\u2010-\u2027\u2212\u30fb]")


def _undeclared(tree: Context) -> Iterator[ScopedFinding]:
    nearby: dict[RepoInfo, dict[str, str]] = defaultdict(dict)
    for repo in tree.scan.repos:
        for target in filter(None, (route.target for route in tree.router.routes(repo))):
            for outsider, member in ((repo, target), (target, repo)):
                if member.workspace and not outsider.workspace:
                    nearby[outsider].setdefault(normalize_name(member.workspace), member.workspace)
    hint = "If it belongs to one: `wsctl audit identity --assign REPO=NAME`."
    for repo, names in nearby.items():
        if repo in tree.scan and not repo.is_broken:
            listed = ", ".join(sorted(names.values())[:5]) + (", ..." if len(names) > 5 else "")
            message = f"it is in no workspace, but shares a route with members of {listed}"
            about = repo.id, message, hint, repo.manifest.file
            yield ScopedFinding(Finding("workspace-undeclared", "info", *about), [repo])


def _ask(plan: FixPlan, seen: ScopedFinding) -> None:
    [repo] = seen.repos
    if plan.ask and repo.path not in plan.asked:
        plan.asked.add(repo.path)
        if answer := plan.ask(repo.id, seen.finding.message).strip():
            with plan.batch.attempt(repo):
                plan.assign(repo, answer)


def _lookalikes(tree: Context) -> Iterator[ScopedFinding]:
    """Reported on the members of each spelling but the commonest."""
    alike: dict[str, list[list[RepoInfo]]] = defaultdict(list)
    for key, members in _members(tree).items():
        alike[_PUNCTUATION.sub("", key)].append(members)
    for spellings in alike.values():
        usual, *others = sorted(spellings, key=len, reverse=True)
        meant = usual[0].manifest.workspace
        for repo in (repo for members in others for repo in members):
            message = (
                f"its workspace '{repo.workspace}' differs only in punctuation from "
                f"'{meant}', which has {pluralize(len(usual), 'member')}"
            )
            is_unique = len(tree.scan.by_name(repo.id)) == 1
            name = repo.id if is_unique else tree.scan.relative(repo.path)
            command = f"wsctl audit identity --assign {shlex.quote(f'{name}={meant}')}"
            field = repo.manifest.id_field
            line = field.document.line_of((*field.keys[:1], "workspace")) if field else None
            about = repo.id, message, f"If they are one: `{command}`.", repo.manifest.file, line
            yield ScopedFinding(Finding("workspace-lookalike", "warning", *about), [repo])


def _unstated_substrates(tree: Context) -> Iterator[ScopedFinding]:
    stated = {
        normalize_name(name) for name, found in tree.settings.workspaces.items() if found.substrate
    }
    for key, members in _members(tree).items():
        if len(members) > 1 and key not in stated:
            name = members[0].workspace
            message = f"the workspace '{name}' has {len(members):,} members and no stated substrate"
            hint = (
                "Say embedded, external or none: `wsctl config set workspaces.NAME.substrate none`."
            )
            about = None, message, hint, tree.tree_file
            yield ScopedFinding(Finding("substrate-unstated", "info", *about), members)


def _members(tree: Context) -> dict[str, list[RepoInfo]]:
    members = defaultdict(list)
    for repo in tree.scan.repos:
        if repo.workspace:
            members[normalize_name(repo.workspace)].append(repo)
    return members


RULES = (
    Rule(
        "workspace-undeclared",
        "info",
        "The repo names no workspace, but it declares a member of one, or a member declares it. "
        "It is nobody's workspace peer.",
        "If it belongs there, run `wsctl audit identity --assign REPO=NAME`. "
        "A repo that serves several workspaces needs none; ignore the finding for it.",
        _undeclared,
        Fix("Asks for the name, on a terminal. It never picks one by itself.", _ask),
    ),
    Rule(
        "workspace-lookalike",
        "warning",
        "Two workspace names differ only in punctuation, like `plat-form` and `platform`. "
        "They are separate workspaces, so their members are not peers.",
        "Settle on one spelling with `wsctl audit identity --assign REPO=NAME`.",
        _lookalikes,
    ),
    Rule(
        "substrate-unstated",
        "info",
        "A workspace has several members, and `wsctl.toml` does not say whether they have a live "
        "channel. They are treated as having none.",
        "Run `wsctl config set workspaces.NAME.substrate` with `embedded`, `external` or `none`.",
        _unstated_substrates,
    ),
)
