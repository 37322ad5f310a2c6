"""Identity rules: each repo needs readable files and one stable id."""

from collections.abc import Iterator

from workspace_tool.audit.fixes import FixPlan
from workspace_tool.audit.rule import Fix, Rule, ScopedFinding
from workspace_tool.core.context import Context
from wsctl_graph.routes.queries import repos_sharing_an_id, tree_repos
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl


def files(tree: Context) -> Iterator[ScopedFinding]:
    """Yield the findings from parsing each repo's manifest and config."""
    for repo in tree_repos(tree.graph).values():
        yield from (ScopedFinding(finding, [repo]) for finding in repo.file_findings)


def _ids(tree: Context) -> Iterator[ScopedFinding]:
    for repo in tree_repos(tree.graph).values():
        finding = repo.id_finding()
        # A repo with no manifest gets only `manifest-missing`.
        if finding and (repo.manifest.file or finding.code != "identity-auto"):
            yield ScopedFinding(finding, [repo])


def _missing_manifests(tree: Context) -> Iterator[ScopedFinding]:
    message = "it has no manifest, so its id follows the folder's name"
    hint = Hint("Create one with ", wsctl("audit identity --fix"), ".")
    for repo in tree_repos(tree.graph).values():
        if repo.manifest.file is None:
            file = repo.paths.default_manifest
            finding = Finding("manifest-missing", "warning", repo.id, message, hint, file=file)
            yield ScopedFinding(finding, [repo])


def _duplicates(tree: Context) -> Iterator[ScopedFinding]:
    for repo in repos_sharing_an_id(tree.graph):
        if finding := tree.scan.duplicate_finding(repo):
            yield ScopedFinding(finding, [repo])


def _pin(plan: FixPlan, item: ScopedFinding) -> None:
    [repo] = item.repos
    with plan.batch.attempt(repo):
        plan.pin(item.finding.code, repo, repo.id)


_PIN = Fix(
    "Pins the id in use. Any other name by which a repo declares it becomes an alias, "
    "so no route changes.",
    _pin,
)

RULES = (
    Rule(
        "identity-auto",
        "warning",
        "The manifest's id is `auto`, empty or absent, so the folder's name is used. "
        "Cloning the repo under another name breaks the routes to it.",
        "Run `wsctl audit identity --fix`, or choose the id with `--pin REPO=ID`.",
        _ids,
        _PIN,
    ),
    Rule(
        "manifest-missing",
        "warning",
        "The folder has `.prd_plugin/` but no `services.json`, so its id is the folder's name.",
        "Run `wsctl init` in the repo, or `wsctl audit identity --fix`.",
        _missing_manifests,
        _PIN,
    ),
    Rule(
        "identity-duplicate",
        "error",
        "Several repos in the tree have one id; ids are not case-sensitive. "
        "A declaration by that id alone reaches none of them.",
        "Rename all but one with `wsctl audit identity --pin PATH=ID`. "
        "If one is a spare clone, add it to `scan.exclude`.",
        _duplicates,
    ),
    Rule(
        "identity-invalid",
        "error",
        "The id is not a valid folder name on every system, so the repo cannot send. An id starts "
        "with a letter or digit, followed by letters, digits, `.`, `_` and `-`.",
        "Run `wsctl init --id ID` in the repo.",
        _ids,
    ),
    Rule(
        "manifest-invalid",
        "error",
        "The manifest cannot be parsed, or has an ambiguous value. "
        "Mail for the repo is held, and some of its declarations may be missed.",
        "Correct the line that the finding names. `wsctl schema` describes the format.",
        files,
    ),
    Rule(
        "config-invalid",
        "error",
        "`config.json` cannot be parsed, or has an ambiguous value, such as "
        "a path with a single backslash. Mail for the repo is held.",
        "Correct the line that the finding names. Paths written with `/` work on every system.",
        files,
    ),
)
