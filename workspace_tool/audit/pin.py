"""Pin or change a repo's id and workspace, without changing where any route leads."""

from collections import defaultdict

from msgspec import structs

from workspace_tool.core.batch import require_valid_manifest
from wsctl_graph.router import Route, Router, declared_name
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.hints import Hint, SuggestedCommand, wsctl
from wsctl_manifests.base.text import normalize_name, one_line
from wsctl_manifests.documents.changes import Changes
from wsctl_manifests.repo import edits
from wsctl_manifests.repo.identity import AUTO, id_problem
from wsctl_manifests.repo.info import RepoInfo
from wsctl_manifests.repo.paths import is_repo, real_path


class IdRegistry:
    """An index of the repos that have or use each name, updated as ids are pinned."""

    def __init__(self, router: Router) -> None:
        self._scan = router.scan
        self._ids: dict[str, set[str]] = defaultdict(set)
        self._aliases: dict[str, set[str]] = defaultdict(set)
        self._names_used_for: dict[str, dict[str, str]] = defaultdict(dict)
        self._resolved_by_search: dict[str, RepoInfo] = {}
        self._paths = {repo.path for repo in router.scan.repos}
        for repo in router.scan.repos:
            self._register(repo)
            for route in router.routes(repo):
                self._record_route(route)

    def pin(self, changes: Changes, repo: RepoInfo, repo_id: str) -> RepoInfo:
        """Plan to pin an id and keep the other names as aliases. Return the updated repo."""
        check_id(repo_id)
        require_valid_manifest(repo)
        self._check_free(repo, repo_id)
        aliases = self._aliases_needed(repo, repo_id)
        for alias in aliases:
            self._check_alias(repo, alias)
        for alias in aliases:
            edits.add_alias(changes, repo, alias)
        edits.pin_id(changes, repo, repo_id)
        pinned = with_id(repo, repo_id, aliases)
        self._ids[repo.key].discard(repo.path)
        self._register(pinned)
        return pinned

    def _register(self, repo: RepoInfo) -> None:
        self._ids[repo.key].add(repo.path)
        for alias in repo.manifest.aliases:
            self._aliases[normalize_name(alias)].add(repo.path)

    def _record_route(self, route: Route) -> None:
        """Record a route's names for its target, and which of them are resolved by search."""
        targets = {}
        for declared in route.declarations:
            if declared in route.broken_paths:
                folder = real_path(declared.folder(route.source.path))
                if folder in self._paths and not is_repo(folder):  # about to be adopted
                    targets[normalize_name(declared_name(declared))] = folder
            elif declared.path and route.target:
                targets[normalize_name(declared_name(declared))] = route.target.path
        for declared in route.declarations:
            key = normalize_name(declared_name(declared))
            if key not in targets and not route.is_external:
                self._resolved_by_search.setdefault(key, route.source)
            if declared.name and (
                target := targets.get(key) or (route.target and route.target.path)
            ):
                self._names_used_for[target].setdefault(key, declared.name)

    def _aliases_needed(self, repo: RepoInfo, repo_id: str) -> list[str]:
        names = dict(self._names_used_for[repo.path])
        # Repos outside the tree, and mail in transit, may also use a pinned id.
        if repo.manifest.id and not id_problem(repo.id) and len(self._scan.by_name(repo.id)) == 1:
            names.setdefault(repo.key, repo.id)
        known = {normalize_name(repo_id), *map(normalize_name, repo.manifest.aliases)}
        return [name for key, name in sorted(names.items()) if key not in known]

    def _check_free(self, repo: RepoInfo, repo_id: str) -> None:
        key = normalize_name(repo_id)
        conflicts = self._ids[key] - {repo.path}
        if key in self._resolved_by_search and (key != repo.key or not is_repo(repo.path)):
            conflicts |= self._aliases[key] - {repo.path}
        if conflicts:
            raise Refused(
                "identity-duplicate",
                f"The repo at {self._scan.relative(min(conflicts))} already uses '{repo_id}'.",
                Hint("Choose another id: ", _choose_id(repo), "."),
            )

    def _check_alias(self, repo: RepoInfo, alias: str) -> None:
        """Refuse an alias that would redirect a route meant for another repo."""
        key = normalize_name(alias)
        searcher = self._resolved_by_search.get(key)
        is_shadowed = self._ids[key] - {repo.path}
        is_own_id = key == repo.key and not self._aliases[key] - {repo.path}
        if searcher and not is_shadowed and not is_own_id:
            declare = wsctl("peers add", alias, "PATH", folder=searcher.path, complete=False)
            raise Refused(
                "route-would-change",
                f"{repo.id} needs the alias '{alias}', "
                f"which would change where {searcher.id}'s route of that name leads.",
                Hint("Choose its target with ", declare, "."),
            )


def _choose_id(repo: RepoInfo) -> SuggestedCommand:
    return wsctl("init --id ID", folder=repo.path, complete=False)


def check_id(repo_id: str) -> None:
    """Raise `BadInput` if the id is not valid."""
    problem = (
        "it stands for the folder's name"
        if normalize_name(repo_id) == AUTO
        else id_problem(repo_id)
    )
    if problem:
        hint = "Choose one such as 'billing-api'."
        raise BadInput("identity-invalid", f"'{repo_id}' cannot be an id: {problem}.", hint)


def check_workspace(workspace: str) -> None:
    """Raise `BadInput` if the workspace name is not valid."""
    if not workspace or one_line(workspace) != workspace:
        message = f"{workspace!r} cannot be the name of a workspace."
        raise BadInput("workspace-invalid", message, "Use a name such as 'shop'.")


def with_id(repo: RepoInfo, repo_id: str, aliases: list[str] | None = None) -> RepoInfo:
    """Return a copy of the repo with a pinned id."""
    manifest = structs.replace(
        repo.manifest,
        file=repo.manifest.file or repo.paths.default_manifest,
        id=repo_id,
        aliases=(*repo.manifest.aliases, *(aliases or ())),
    )
    return structs.replace(repo, id=repo_id, key=normalize_name(repo_id), manifest=manifest)


def assign_workspace(changes: Changes, repo: RepoInfo, workspace: str) -> RepoInfo:
    """Plan to put a repo into a workspace. Return the updated repo."""
    check_workspace(workspace)
    require_valid_manifest(repo)
    edits.set_workspace(changes, repo, workspace)
    return structs.replace(repo, manifest=structs.replace(repo.manifest, workspace=workspace))
