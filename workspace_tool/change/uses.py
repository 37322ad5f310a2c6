"""`wsctl graph uses`: the lines of other repos that use one of this repo's symbols."""

from pathlib import Path

from msgspec import Struct, structs

from workspace_tool.change.checkouts import checkout_folders, current_key
from workspace_tool.change.diff import changed_files
from workspace_tool.change.symbols.search import SymbolSearch
from workspace_tool.change.user_cache import user_cache
from workspace_tool.core.context import Context
from workspace_tool.core.gaps import find_gaps
from wsctl_graph.dependencies.affected import find_dependants
from wsctl_graph.model import Infer
from wsctl_manifests.base.errors import BadInput, NotFound, did_you_mean
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.text import one_line


class RepoUse(Struct, frozen=True):
    """A line of a dependant that refers to a symbol."""

    repo: str
    file: str
    line: int
    symbol: str


class SymbolUses(Report):
    """The uses that were found. Some may be missing."""

    symbols: list[str]
    """The qualified names that match."""
    uses: list[RepoUse]
    searched: list[str]
    """The dependants, nearest first."""


def list_uses(
    context: Context, symbol: str, since: str | None = None, *, infer: Infer = None
) -> SymbolUses:
    """Find the uses of the symbols whose names end with `symbol`, now or at the base."""
    tree = context.dependency_tree(infer)
    graph = tree.dependencies
    folders = checkout_folders(tree, graph)
    library = current_key(tree, folders)
    if library is None:
        message = f"{tree.cwd} is not in one of the tree's repos."
        raise NotFound("not-in-repo", message, "Run this in the repo that defines the symbol.")
    search = _search(folders[library], symbol, since, user_cache(tree.env))
    findings = [structs.replace(each, repo=library) for each in search.findings]
    dependants = [repo.id for repo in find_dependants(graph, library, tree.inference.scopes)]
    uses = []
    for repo in dependants:
        found, unread = search.find_uses(folders.get(repo) or graph.nodes[repo]["info"].path)
        uses += [RepoUse(repo, *use) for use in found]
        findings += [structs.replace(each, repo=repo) for each in unread]
    findings += find_gaps(tree, {graph.nodes[library]["info"].path}).findings
    return SymbolUses(search.names, uses, dependants, findings=list(dict.fromkeys(findings)))


def _search(folder: str, symbol: str, since: str | None, cache: Path) -> SymbolSearch:
    if not symbol.strip():
        raise BadInput("usage", "The symbol's name is empty.", "Give a name, such as Client.send.")
    search = SymbolSearch(folder, symbol, _base(folder, since), cache)
    if search.names:
        return search
    name = one_line(symbol)[:100]
    if search.findings:
        cause = search.findings[0].describe()
        message = f"No symbol '{name}' was found, but not everything was read: {cause}."
        raise NotFound("symbol-unknown", message, "Correct that file, and run this again.")
    hint = did_you_mean(search.short_name, search.short_names)
    hint += "If it has been removed, name a commit that has it with --since REF."
    if not search.short_names:
        hint = "wsctl reads the packages of Python, JavaScript, TypeScript, Go, Java and Rust."
    raise NotFound("symbol-unknown", f"This repo exports no symbol '{name}'.", hint)


def _base(folder: str, since: str | None) -> str | None:
    """Return the base, if the working copy differs from it: consumers may use what it had."""
    try:
        change = changed_files(folder, since)
    except BadInput:
        if since is None:  # The question can be answered without any history.
            return None
        raise
    return change.base if change.files else None
