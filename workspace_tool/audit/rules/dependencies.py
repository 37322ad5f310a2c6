"""Dependency rules: declarations must have no cycles, and must match the package files."""

from collections.abc import Iterator

from workspace_tool.audit.rule import Rule, ScopedFinding
from workspace_tool.audit.rules.drift import stale_dependencies
from workspace_tool.core.context import Context
from wsctl_graph.dependencies.declarations import between_repos, declarations_of
from wsctl_graph.dependencies.graph import in_scopes
from wsctl_graph.dependencies.queries import cycles
from wsctl_graph.routes.queries import tree_repos
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.packages.scopes import DEFAULT_SCOPES


def _cycles(tree: Context) -> Iterator[ScopedFinding]:
    """Yield the cycles that `wsctl graph cycles` lists."""
    repos = tree_repos(tree.graph)
    hint = "These repos have no valid build order. Requests are not affected."
    for chain in cycles(in_scopes(tree.dependencies, DEFAULT_SCOPES)):
        members = [repos[key] for key in chain[:-1] if key in repos]
        message = f"these depend on each other: {' -> '.join(chain)}"
        name, file = (members[0].id, members[0].manifest.file) if members else (chain[0], None)
        finding = Finding("dependency-cycle", "warning", name, message, hint, file=file)
        yield ScopedFinding(finding, members)


def _package_files(tree: Context) -> Iterator[ScopedFinding]:
    dependencies = tree.packages
    hint = Hint(wsctl("deps suggest --apply"), " declares such dependencies.")
    for source, provider, found in between_repos(dependencies, tree.router):
        is_shipped = found.scope in DEFAULT_SCOPES
        if is_shipped and not declarations_of(tree.router, source, "consumes", provider):
            message = f"it requires {found.requirement}, but does not declare {provider.id}"
            finding = Finding(
                "dependency-undeclared", "warning", source.id, message, hint, found.file, found.line
            )
            yield ScopedFinding(finding, [source])
    yield from stale_dependencies(tree)
    repos = {repo.path: repo for repo in tree.scan.repos}
    for finding, project in dependencies.findings.items():
        yield ScopedFinding(finding, [repos[project]] if project in repos else (), folder=project)


RULES = (
    Rule(
        "dependency-cycle",
        "warning",
        "The dependencies of several repos form a cycle. If many cycles "
        "overlap, only some are listed.",
        "Look for an entry that points the wrong way. If the cycle is intended, ignore the "
        "finding for any repo in it.",
        _cycles,
    ),
    Rule(
        "dependency-undeclared",
        "warning",
        "A package file requires something that another repo publishes, and the repo has no "
        "`consumes` entry for it. The scopes `dev` and `ci` do not count.",
        "Review the list with `wsctl deps suggest`, and then add `--apply`.",
        _package_files,
    ),
    Rule(
        "dependency-stale",
        "warning",
        "A `consumes` entry names a package of its provider, and no package file of the consumer "
        "requires that package any more.",
        "Remove it with `wsctl deps remove PROVIDER --service NAME`. If the repo uses it in "
        "another way, such as over HTTP, ignore the finding or rename the service.",
        _package_files,
    ),
    Rule(
        "dependency-ambiguous",
        "warning",
        "A package file requires a name that several repos publish, and the repo declares none of "
        "them, so no dependency is inferred.",
        "Declare the right repo with `wsctl peers add ID`. If the other is a fork or a spare "
        "clone, add it to `scan.exclude`.",
        _package_files,
    ),
    Rule(
        "dependency-unconfirmed",
        "info",
        "A repo uses a container image that is named like another repo. But the image's namespace "
        "is not that repo's owner, and none of its build or CI files publishes there. So it may be "
        "a public image, and no dependency is inferred.",
        "If the repo does build that image, run `wsctl deps add PROVIDER`. If not, ignore the "
        "finding.",
        _package_files,
    ),
    Rule(
        "package-file-absent",
        "warning",
        "A sparse checkout, or a clone made with `--no-checkout`, leaves out a package file, so "
        "dependencies in it are missing. Files among examples, fixtures, tests and docs are not "
        "reported.",
        "Add its folder with `git sparse-checkout add FOLDER`. If it names no other repo of the "
        "tree, ignore the finding.",
        _package_files,
    ),
    Rule(
        "package-file-invalid",
        "warning",
        "A package file is malformed, or exceeds a limit, so dependencies in it are missing. "
        "Declared routes are not affected. Files among examples, fixtures, tests and docs are not "
        "reported.",
        "Correct the line that the finding names.",
        _package_files,
    ),
    Rule(
        "package-file-unsupported",
        "warning",
        "A build file has no reader, as with Bazel, CMake, Mix, Swift and Dart, or it computes its "
        "dependencies with code. Dependencies in it are missing from the map.",
        "Declare those on other repos with `wsctl deps add PROVIDER`, then ignore the finding.",
        _package_files,
    ),
)
