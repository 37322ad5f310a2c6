"""Report the `[[audit.ignore]]` entries in `wsctl.toml` that match no finding."""

from collections.abc import Collection, Iterator

from workspace_tool.audit.rule import ScopedFinding
from workspace_tool.audit.rules import RULES
from workspace_tool.core.context import Context
from workspace_tool.core.repo_names import typed_folder
from workspace_tool.core.settings import Ignore
from wsctl_graph.scan import Scan
from wsctl_manifests.base.errors import did_you_mean
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import normalize_name


def unused_ignores(
    tree: Context, used: Collection[Ignore], unchecked: Collection[str]
) -> Iterator[ScopedFinding]:
    """Yield `ignore-unused` for each entry that matched nothing, if its code was checked."""
    top = tree.loaded_settings.top
    for index, entry in enumerate(tree.settings.audit.ignore):
        if entry not in used and normalize_name(entry.code) not in unchecked:
            line = top.document.line_of(("audit", "ignore", index)) if top else None
            message, hint = _explain_unused(entry, tree.scan)
            finding = Finding("ignore-unused", "warning", None, message, hint, tree.tree_file, line)
            yield ScopedFinding(finding, tree.scan.by_name(entry.repo))


def _explain_unused(entry: Ignore, scan: Scan) -> tuple[str, str]:
    subject = f"the ignore of {entry.code}" + (f" on {entry.repo}" if entry.repo else "")
    if normalize_name(entry.code) not in RULES:
        hint = did_you_mean(entry.code, RULES) + "`wsctl explain` lists the codes."
        return f"{subject} names no known code", hint
    if not entry.reason:
        return f"{subject} has no reason, so it does not apply", "Fill in its `reason`."
    if (
        entry.repo
        and not scan.by_name(entry.repo)
        and not scan.at(typed_folder(scan.root, entry.repo))
    ):
        suggestion = did_you_mean(entry.repo, (repo.id for repo in scan.repos))
        return (
            f"{subject} names no repo of the tree",
            f"{suggestion}Correct the entry, or remove it.",
        )
    return f"{subject} matches no finding", "Remove the entry."
