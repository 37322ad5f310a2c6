"""What every audit reports, whichever group it checks."""

from collections.abc import Iterator

from workspace_tool.audit.rule import Rule, ScopedFinding
from workspace_tool.audit.rules.identity import files
from workspace_tool.core.context import Context


def _tree_findings(tree: Context) -> Iterator[ScopedFinding]:
    for finding in tree.tree_findings():
        if finding.code == "repo-unscanned":
            yield ScopedFinding(finding, folder=finding.file)
        elif finding.repo is None:
            yield ScopedFinding(finding)


RULES = (
    Rule(
        "key-near-miss",
        "warning",
        "A file has a key that wsctl does not read: it looks like a typo for a missing key, "
        "or it is in the wrong table.",
        "Rename or move the key if it is a mistake. If it belongs to another tool, "
        "ignore the finding.",
        files,
    ),
    Rule(
        "manifest-shadowed",
        "warning",
        "A repo has both `services.json` and `services.toml`. Only the first is read.",
        "Merge them into one file, and delete the other.",
        files,
    ),
    Rule(
        "folder-unreadable",
        "warning",
        "A folder cannot be read, or a link is broken. Repos or mail in it are missed.",
        "Correct the permissions or the link, or add the folder to `scan.exclude`.",
        _tree_findings,
    ),
    Rule(
        "repo-unscanned",
        "warning",
        "The scan does not reach a repo, because it is too deep, or under a folder such as "
        "`vendor` or `tests`. Its dependencies are not known, and no repo can name it by its id.",
        "Raise `scan.max_depth`, move the repo, or add it to `scan.exclude`.",
        _tree_findings,
    ),
    Rule(
        "tree-empty",
        "warning",
        "The scan found no folder with `.prd_plugin/` under the root.",
        "Check the root, which `--root PATH` sets, and `scan.max_depth`. "
        "To adopt ordinary git repos, run `wsctl setup`.",
        _tree_findings,
    ),
    Rule(
        "ignore-unused",
        "warning",
        "An `[[audit.ignore]]` entry in `wsctl.toml` matches nothing: the problem is fixed, the "
        "code or repo is misspelled, or the entry has no reason.",
        "Remove or correct the entry, so that it cannot hide a new problem later.",
    ),
    Rule(
        "edit-skipped",
        "warning",
        "A command that edits many repos skipped one edit, because it would have changed a route, "
        "dropped a comment, or touched a file that is broken. The other edits were made.",
        "Follow the finding's hint, and run the command again.",
    ),
    Rule(
        "edit-failed",
        "error",
        "A command that edits many repos could not write to one of them. The others were written.",
        "Check the permissions and the free space, and run the command again.",
    ),
)
