"""A change as a whole: its members, what they have not released, and whom that reaches."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from msgspec import Struct

from workspace_tool.change.affected import Effect, changes_by_dependant, effect_of, member_changes
from workspace_tool.change.base_commit import is_ancestor, is_default_branch, newest_release_tag
from workspace_tool.change.branch_history import has_merged, start_of_work
from workspace_tool.change.branches import is_own_worktree
from workspace_tool.change.checkouts import checkout_folders, current_key, member_keys, one_change
from workspace_tool.change.consumers import provider_key
from workspace_tool.change.model import Change, read_change
from workspace_tool.change.notice import NoticeState
from workspace_tool.change.shipped import shipped_id
from workspace_tool.change.testing.repos import Repos
from workspace_tool.core.context import Context
from wsctl_graph.dependencies.affected import find_providers
from wsctl_graph.model import Infer
from wsctl_graph.network import keys_by_path
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.git import GitError
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.repo.git_layout import find_layout


class Base(Struct, frozen=True):
    """What one repo is compared with. `ref` is a tag or `--since`, or None for the merge base."""

    repo: str
    commit: str | None
    ref: str | None


@dataclass
class Release:
    """The changes of all members, read once."""

    tree: Context
    libraries: list[str]
    """The repos in which the change begins. The other members only adapt to it."""
    effect: Effect
    dependants: list[str]
    """The repos to judge, nearest first."""
    bases: list[Base]
    given_since: Sequence[str] = ()
    """The user's `--since` option, which a suggested command must repeat."""
    _shipped_ids: dict[tuple[str, tuple[str, ...]], str | None] = field(default_factory=dict)

    @property
    def name(self) -> str | None:
        """The branch. A checkout that is on none has a change with no name."""
        return self.tree.members.name

    @cached_property
    def has_own_branch(self) -> bool:
        """Whether the change is on a branch other than the library's default one."""
        with suppress(GitError):
            return self.name is not None and not is_default_branch(self.home, self.name)
        return False

    @cached_property
    def repos(self) -> Repos:
        """The working copies and the test settings of the tree's repos."""
        return Repos(self.tree, graph=self.effect.graph)

    @cached_property
    def members(self) -> list[str]:
        """The keys of the members."""
        return member_keys(self.tree)

    @cached_property
    def changes(self) -> dict[str, Change]:
        """The change in each repo that has changed files."""
        return {change.repo: change for change in self.effect.changes}

    @cached_property
    def changes_reaching(self) -> dict[str, list[Change]]:
        """The changes in each repo's providers, direct or not."""
        return changes_by_dependant(self.tree, self.effect)

    @cached_property
    def unknown(self) -> list[Finding]:
        """The findings about members whose change git cannot tell."""
        return [finding for finding in self.effect.findings if finding.code == "change-unknown"]

    @property
    def is_empty(self) -> bool:
        """Whether no library differs from its base, so that there is nothing to check."""
        return self.changes.keys().isdisjoint(self.libraries)

    @property
    def is_known(self) -> bool:
        """Whether the change of every member was read."""
        return not self.unknown

    @cached_property
    def spared(self) -> dict[str, str]:
        """Why the changed files do not reach a repo that depends on a member."""
        return {each.id: each.reason for each in self.effect.spared}

    def shipped_id(self, repo: str, members: Sequence[str]) -> str | None:
        """Return a repo's present shipped id, without its ranges on these packages, or None."""
        key = repo, tuple(members)
        if key not in self._shipped_ids:
            self._shipped_ids[key] = None
            with suppress(BadInput, KeyError):  # Its files cannot be read, or are outside the root.
                self._shipped_ids[key] = shipped_id(self.repos.folders[repo], members)
        return self._shipped_ids[key]

    def reaches(self, repo: str) -> bool:
        """Return whether a repo is one of the dependants."""
        return repo in self._dependant_set

    @cached_property
    def _dependant_set(self) -> set[str]:
        return set(self.dependants)

    def providers_of(self, repo: str) -> dict[str, str]:
        """Return the repos whose changes would reach one, each with the repo before it."""
        if repo not in self.effect.graph:
            return {}
        return find_providers(self.effect.graph, repo, self.tree.inference.scopes)

    def libraries_of(self, repo: str) -> list[str]:
        """Return the libraries that reach a repo. For one that cannot be read, all may."""
        providers = self.providers_of(repo)
        return [key for key in self.libraries if key in providers] or self.libraries

    def is_direct(self, repo: str) -> bool:
        """Return whether a repo is a consumer of one of the libraries."""
        return any(self.effect.graph.has_edge(repo, library) for library in self.libraries)

    def require_own_branch(self, for_what: str) -> None:
        """Raise `Refused` unless the change is on a branch on which other repos can get work."""
        if not self.has_own_branch:
            where = f"its default branch, {self.name}" if self.name else "no branch"
            message = (
                f"{self.libraries[0]} is on {where}, and {for_what} need a branch of their own."
            )
            start = wsctl("change start NAME", folder=self.home, complete=False)
            raise Refused("change-not-started", message, Hint("Run ", start, " first."))

    def since_option(self) -> list[str]:
        """Return the option that gives `wsctl test` or `announce` the base of this release."""
        refs = [base.ref for base in self.bases if base.ref and base.repo == self.libraries[0]]
        return ["--since", refs[0]] if refs else []

    @property
    def home(self) -> str:
        """The folder in which commands about the change are run."""
        return self.repos.folders[self.libraries[0]]


def release_tree(context: Context, infer: Infer = None) -> Context:
    """Return the tree with the change that a command is about."""
    return follow_merged_library(one_change(context.change_tree(infer)))


def follow_merged_library(tree: Context) -> Context:
    """Once the library has merged the branch and left it, read the change as it is read there."""
    if not tree.members.missing:
        return tree
    graph, scopes, ref = tree.dependencies, tree.inference.scopes, f"refs/heads/{tree.members.name}"
    keys = keys_by_path(graph)
    gone = {keys[path]: path for path in tree.members.missing if path in keys}
    present = [find_providers(graph, key, scopes) for key in member_keys(tree)]
    for key, path in gone.items():
        is_first = gone.keys().isdisjoint(find_providers(graph, key, scopes))
        is_library = is_first and all(key in providers for providers in present)
        if is_library and start_of_work(path, ref) and has_merged(path, ref):
            return tree.seen_from(path)
    return tree


def read_release(tree: Context, since: str | None = None) -> Release:
    """Read the change of the tree's members. Raise `BadInput` if git cannot tell.

    A library is compared with `since` or its newest release. A member that adapts to it is compared
    with its default branch, because only its work on the branch is part of this change.
    """
    folders = checkout_folders(tree, tree.dependencies)
    current = current_key(tree, folders) or next(iter(member_keys(tree)), None)
    if current is None:
        message = f"This repo is not under the root, {tree.root}."
        raise BadInput("repo-outside-root", message, "Use a --root that contains it.")
    others, findings = member_changes(tree, other_than=current)
    on_branch = {change.repo: change for change in others}
    if on_branch:
        with suppress(BadInput):  # A library can do without a default branch. Else it fails below.
            on_branch[current] = read_change(tree, current, folders[current], None)
    libraries = _find_libraries(tree, folders, current, on_branch, since)
    changes, bases = [], []
    for key in dict.fromkeys([*libraries, current, *on_branch]):
        if key in libraries:
            given = since if key == libraries[0] else None
            change, base = _since_release(tree, key, folders[key], given)
            bases.append(base)
        else:
            change = on_branch.get(key) or read_change(tree, key, folders[key], None)
        if key in libraries or key == current:
            findings += change.findings
        changes.append(change)
    if not any(change.files for change in changes if change.repo in libraries):
        findings.append(_nothing_to_compare(bases[0]))
    effect = effect_of(tree, changes, list(dict.fromkeys(findings)))
    dependants = _find_dependants(tree, effect, libraries)
    return Release(tree, libraries, effect, dependants, bases, ["--since", since] if since else [])


def release_of_notice(notice: NoticeState, dependants: list[str]) -> Release:
    """Read the change that a notice is about, for the dependants that the notice concerns.

    A notice that names no base is about all that its sender has not released.
    """
    tree, change = notice.tree, notice.change
    origin = _origin_of(notice)
    if origin:
        with suppress(BadInput):
            return replace(read_release(tree.seen_from(origin)), dependants=dependants)
    key = provider_key(tree, notice.sender.repo)
    base = Base(key, change.base, change.base) if change else Base(key, None, None)
    if change is None or not (notice.group.audience and notice.group.audience.by_files):
        with suppress(BadInput):  # It need not be a git repo.
            unreleased, release = _since_release(tree, key, notice.folder, None)
            if not base.commit or is_ancestor(notice.folder, unreleased.base or "", base.commit):
                change, base = unreleased, release
    others, findings = member_changes(tree, other_than=key)
    effect = effect_of(tree, [change, *others] if change else others, findings)
    return Release(tree, [key], effect, list(dict.fromkeys(dependants)), [base])


def _origin_of(notice: NoticeState) -> str | None:
    """Return the library's checkout, if the sender only passes that library's change on."""
    version, nodes = (
        notice.group.version_in(len(notice.group.updates)),
        notice.tree.dependencies.nodes,
    )
    for key in version.providers.keys() & nodes.keys():
        layout = find_layout(nodes[key]["info"].path) if nodes[key]["info"] else None
        if layout and version.branch:
            return layout.checkout_of_branch(version.branch)
    return None


def _since_release(tree: Context, key: str, folder: str, since: str | None) -> tuple[Change, Base]:
    if since is not None:
        change = read_change(tree, key, folder, since)
        return change, Base(key, change.base, since)
    path = tree.dependencies.nodes[key]["info"].path
    packages = [] if tree.infer is False else tree.packages.files
    names = [file.package.name for file in packages if file.project == path and file.is_top]
    tag = newest_release_tag(folder, [key, *names])
    change = read_change(tree, key, folder, f"refs/tags/{tag}" if tag else None)
    return change, Base(key, change.base, tag)


def _find_libraries(
    tree: Context,
    folders: Mapping[str, str],
    current: str,
    on_branch: Mapping[str, Change],
    since: str | None,
) -> list[str]:
    """Return the members with a change that no other reaches, from whichever member one asks.

    The owner began in a member that has a checkout of the owner's. Its change may be older than the
    branch, and in a cycle it comes first.
    """
    graph, scopes, name = tree.dependencies, tree.inference.scopes, tree.members.name or ""
    changed = sorted(key for key, change in on_branch.items() if change.files)
    members = list(dict.fromkeys([current, *sorted(on_branch)]))
    begun_in = [key for key in members if not is_own_worktree(tree, folders[key], name)] or members

    def has_change(key: str) -> bool:
        is_certain = key in (current, *changed) or since is not None
        return is_certain or bool(_since_release(tree, key, folders[key], None)[0].files)

    def providers_of(key: str) -> set[str]:
        dropped = on_branch[key].dropped_providers if key in on_branch else []
        return set(dropped).union(*(find_providers(graph, at, scopes) for at in (key, *dropped)))

    candidates = list(dict.fromkeys([*filter(has_change, begun_in), *changed])) or [current]
    reached_by = {key: providers_of(key) for key in candidates}

    def adapts_to(key: str, other: str) -> bool:
        is_cycle = key in reached_by[other]
        return other != key and other in reached_by[key] and (not is_cycle or other == first)

    first = candidates[0]
    found = [key for key in candidates if not any(adapts_to(key, other) for other in candidates)]
    return found or [current]


def _find_dependants(tree: Context, effect: Effect, libraries: Sequence[str]) -> list[str]:
    """Return the repos that another's change reaches, and the members that have just left it."""
    changed = {change.repo for change in effect.changes}

    def is_reached_by_another(key: str) -> bool:
        return bool(
            find_providers(effect.graph, key, tree.inference.scopes).keys() & changed - {key}
        )

    affected = [repo.id for repo in effect.affected]
    reached = [key for key in affected if key not in libraries or is_reached_by_another(key)]
    left = [
        change.repo
        for change in effect.changes
        if change.repo not in libraries
        if not {*changed, *affected}.isdisjoint(change.dropped_providers)
    ]
    return list(dict.fromkeys([*reached, *left]))


def _nothing_to_compare(base: Base) -> Finding:
    since = base.ref or "the default branch"
    message = f"nothing has changed since {since}, so nothing was checked"
    hint = "Name an earlier commit with --since REF, or run this in the repo that you changed."
    return Finding("base-is-head", "warning", base.repo, message, hint)
