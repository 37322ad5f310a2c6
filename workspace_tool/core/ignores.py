"""Match findings against the `[[audit.ignore]]` entries in `wsctl.toml`."""

from collections import defaultdict
from collections.abc import Sequence

from workspace_tool.core.context import Context
from workspace_tool.core.settings import Ignore
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.info import RepoInfo


class Ignores:
    """Matches findings against the entries, and records in `used` which entries matched."""

    def __init__(self, tree: Context) -> None:
        self._scan = tree.scan
        self.used: set[Ignore] = set()
        self._by_code: dict[str, dict[str, list[Ignore]]] = {}
        for entry in tree.settings.audit.ignore:
            if entry.reason:
                name = normalize_name(entry.repo.replace("\\", "/").removeprefix("./").rstrip("/"))
                by_name = self._by_code.setdefault(normalize_name(entry.code), defaultdict(list))
                by_name[name].append(entry)

    def reason_for(
        self, finding: Finding, repos: Sequence[RepoInfo] = (), folder: str | None = None
    ) -> str | None:
        """Return why a finding is accepted, or None. An entry names an id, alias or path.

        The finding concerns `repos`, or a `folder` that is not an adopted repo.
        """
        by_name = self._by_code.get(finding.code)
        if not by_name:
            return None
        aliases = (alias for repo in repos for alias in repo.manifest.aliases)
        names = [
            *(repo.id for repo in repos),
            *(self._scan.relative(repo.path) for repo in repos),
            *filter(self._is_active, aliases),
            self._scan.relative(folder) if folder else "",
            finding.repo or "",
            "",
        ]
        matches = [entry for name in names for entry in by_name.get(normalize_name(name), ())]
        self.used.update(matches)
        return matches[0].reason if matches else None

    def _is_active(self, alias: str) -> bool:
        """Return whether an alias is in effect, which it is unless a repo has it as its id."""
        return all(repo.key != normalize_name(alias) for repo in self._scan.by_name(alias))
