"""Match findings against the `[[audit.ignore]]` entries in `wsctl.toml`."""

from collections import defaultdict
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


class Ignores:
    """Matches findings against the entries, and records which entries were used."""

    def __init__(self, tree: Context) -> None:
        self._tree = tree
        self._entries = tree.settings.audit.ignore
        self._used: set[Ignore] = set()
        self._by_code: dict[str, dict[str, list[Ignore]]] = {}
        for entry in self._entries:
            if entry.reason:
                name = normalize_name(entry.repo.replace("\\", "/").removeprefix("./").rstrip("/"))
                by_name = self._by_code.setdefault(normalize_name(entry.code), defaultdict(list))
                by_name[name].append(entry)

    def reason_for(self, item: ScopedFinding) -> str | None:
        """Return why a finding is accepted, or None. An entry names an id, alias or path."""
        by_name = self._by_code.get(item.finding.code)
        if not by_name:
            return None
        relative = self._tree.scan.relative
        names = [
            *(repo.id for repo in item.repos),
            *(relative(repo.path) for repo in item.repos),
            *(
                alias
                for repo in item.repos
                for alias in repo.manifest.aliases
                if self._is_active(alias)
            ),
            item.finding.repo or "",
            "",
        ]
        matches = [entry for name in names for entry in by_name.get(normalize_name(name), ())]
        self._used.update(matches)
        return matches[0].reason if matches else None

    def unused(self, unchecked: Collection[str]) -> Iterator[ScopedFinding]:
        """Yield `ignore-unused` for each entry that matched nothing, if its code was checked."""
        top = self._tree.loaded_settings.top
        for index, entry in enumerate(self._entries):
            if entry not in self._used and normalize_name(entry.code) not in unchecked:
                line = top.document.line_of(("audit", "ignore", index)) if top else None
                message, hint = _explain_unused(entry, self._tree.scan)
                file = self._tree.tree_file
                finding = Finding("ignore-unused", "warning", None, message, hint, file, line)
                yield ScopedFinding(finding, self._tree.scan.by_name(entry.repo))

    def _is_active(self, alias: str) -> bool:
        """Return whether an alias is in effect, which it is unless a repo has it as its id."""
        return all(repo.key != normalize_name(alias) for repo in self._tree.scan.by_name(alias))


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
