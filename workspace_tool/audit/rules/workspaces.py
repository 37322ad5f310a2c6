"""Workspace rules: find repos left out of a workspace, mistyped names and missing settings."""

import re
from collections import defaultdict
from collections.abc import Iterator

from workspace_tool.audit.fixes import FixPlan
from workspace_tool.audit.rule import Fix, Rule, ScopedFinding
from workspace_tool.core.context import Context
from wsctl_graph.routes.queries import adjacent_workspaces, tree_repos, workspace_members
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name, pluralize
from wsctl_manifests.repo.info import RepoInfo

_PUNCTUATION = re.compile(r"[\s!-/:-@\[-`{-~\u00b7\u2010-\u2027\u2212\u30fb]")


def _undeclared(tree: Context) -> Iterator[ScopedFinding]:
    hint = Hint(
        "If it belongs to one: ", wsctl("audit identity --assign REPO=NAME", complete=False), "."
    )
    for key, repo in tree_repos(tree.graph).items():
        if repo.workspace or repo.is_broken:
            continue
        if names := adjacent_workspaces(tree.graph, key):
            listed = ", ".join(names[:5]) + (", ..." if len(names) > 5 else "")
            message = f"it is in no workspace, but shares a route with members of {listed}"
            file = repo.manifest.file
            finding = Finding("workspace-undeclared", "info", repo.id, message, hint, file=file)
            yield ScopedFinding(finding, [repo])


def _ask(plan: FixPlan, item: ScopedFinding) -> None:
    [repo] = item.repos
    if plan.ask and repo.path not in plan.asked:
        plan.asked.add(repo.path)
        if answer := plan.ask(repo.id, item.finding.message).strip():
            with plan.batch.attempt(repo):
                plan.assign(repo, answer)


def _lookalikes(tree: Context) -> Iterator[ScopedFinding]:
    """Report the members of each variant of a name, except for the most common variant."""
    variants: dict[str, list[list[RepoInfo]]] = defaultdict(list)
    for key, members in workspace_members(tree.graph).items():
        variants[_PUNCTUATION.sub("", key)].append(members)
    for spellings in variants.values():
        usual, *others = sorted(spellings, key=len, reverse=True)
        expected = usual[0].manifest.workspace
        for repo in (repo for members in others for repo in members):
            message = (
                f"its workspace '{repo.workspace}' differs only in punctuation from "
                f"'{expected}', which has {pluralize(len(usual), 'member')}"
            )
            is_unique = len(tree.scan.by_name(repo.id)) == 1
            name = repo.id if is_unique else tree.scan.relative(repo.path)
            command = wsctl("audit identity --assign", f"{name}={expected}")
            field = repo.manifest.id_field
            line = field.document.line_of((*field.keys[:1], "workspace")) if field else None
            hint, file = Hint("If they are the same workspace: ", command, "."), repo.manifest.file
            finding = Finding(
                "workspace-lookalike", "warning", repo.id, message, hint, file=file, line=line
            )
            yield ScopedFinding(finding, [repo])


def _unstated_substrates(tree: Context) -> Iterator[ScopedFinding]:
    stated = {
        normalize_name(name) for name, found in tree.settings.workspaces.items() if found.substrate
    }
    for key, members in workspace_members(tree.graph).items():
        if len(members) > 1 and key not in stated:
            name = members[0].workspace
            message = f"the workspace '{name}' has {len(members):,} members and no stated substrate"
            command = wsctl("config set", f"workspaces.{name}.substrate", "none")
            hint = Hint("Set embedded, external or none: ", command, ".")
            file = tree.tree_file
            finding = Finding("substrate-unstated", "info", None, message, hint, file=file)
            yield ScopedFinding(finding, members)


RULES = (
    Rule(
        "workspace-undeclared",
        "info",
        "The repo names no workspace, but it declares a member of one, or a member declares it. "
        "It has no workspace peers.",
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
        "Choose one spelling with `wsctl audit identity --assign REPO=NAME`.",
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
