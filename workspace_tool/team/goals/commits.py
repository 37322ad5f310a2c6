"""Look up the evidence named `commit` in the repo of its task."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator

from workspace_tool.team.goal_state.rows import UNFINISHED, GoalRow
from workspace_tool.team.goal_state.views import Entries, latest
from workspace_tool.team.model.contract import Contract
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.git import GitError, run_git
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import one_line

_HASH = re.compile(r"\b[0-9a-fA-F]{7,64}\b")
_NAME = re.compile(r"\w[\w./+-]*")


def unverified_commits(
    root: str, contract: Contract, goals: list[GoalRow], entries: Entries
) -> Iterator[Finding]:
    """Report each task whose latest commit is not in its repo. Git runs once for each repo."""
    refs: dict[str, dict[str, str]] = defaultdict(dict)
    for goal in goals:
        entry = latest(entries.get(goal.id, ())).get("commit")
        if entry and not entry.failed and goal.repo and goal.stage in (*UNFINISHED, "done"):
            refs[goal.repo][goal.id] = entry.ref
    for repo, by_goal in refs.items():
        found, problem = set[str](), f"cannot be looked up: {repo} has left the workspace"
        if member := contract.member(repo):
            names = {name for ref in by_goal.values() for name in _names_in(ref)}
            try:
                found = _existing_commits(os.path.join(root, member.path), sorted(names))
                problem = f"is not in {repo}"
            except GitError as error:
                problem = f"cannot be looked up in {repo}: {error}"
        for goal_id, ref in by_goal.items():
            if found.isdisjoint(_names_in(ref)):
                message = f"{goal_id}: its commit '{one_line(ref, 80)}' {problem}"
                hint = Hint(
                    "Fetch it, or run ",
                    wsctl("goals reopen", goal_id, "--reason", "TEXT", complete=False),
                    ".",
                )
                yield Finding("evidence-unverified", "warning", repo, message, hint)


def _names_in(ref: str) -> list[str]:
    """Return what may name the commit: a branch or tag, or a hash within a link or a sentence."""
    return [ref] * bool(_NAME.fullmatch(ref)) + _HASH.findall(ref)


def _existing_commits(folder: str, names: list[str]) -> set[str]:
    lines = "".join(f"{name}^{{commit}}\n" for name in names).encode()
    # A partial clone would otherwise fetch each missing object from its remote.
    offline = "-c", "protocol.allow=never"
    output = run_git(folder, *offline, "cat-file", "--batch-check=%(objecttype)", stdin=lines)
    return {
        name for name, kind in zip(names, output.splitlines(), strict=True) if kind == b"commit"
    }
