"""Find orphaned runtime stores, and document the codes of contracts, chat and goals."""

import os
from collections.abc import Iterator
from functools import partial

from workspace_tool.audit.fixes import Fixed, FixPlan
from workspace_tool.audit.rule import Fix, Rule, ScopedFinding
from workspace_tool.core.context import Context
from workspace_tool.team.orphans import find_orphans, move_store
from wsctl_manifests.repo.paths import RUNTIME_FOLDER


def _orphaned(tree: Context) -> Iterator[ScopedFinding]:
    folder = os.path.dirname(tree.tree_file) if tree.tree_file else tree.root
    if os.path.isdir(os.path.join(folder, RUNTIME_FOLDER)):
        for orphan in find_orphans(tree):
            yield ScopedFinding(orphan.finding, orphan.repos)


def _move(plan: FixPlan, item: ScopedFinding) -> None:
    for orphan in find_orphans(plan.tree):
        if orphan.path == item.finding.file and orphan.successor:
            message = f"move {os.path.basename(orphan.path)} to the workspace '{orphan.successor}'"
            fixed = Fixed("runtime-orphaned", orphan.repos[0].id, message)
            plan.defer(fixed, partial(move_store, plan.tree, orphan))


STORE_RULES = (
    Rule(
        "runtime-orphaned",
        "warning",
        "A database in `.wsctl/` has goals or agents, but no repo is in its workspace any more. "
        "This happens when a workspace is renamed.",
        "Run `wsctl audit --fix`, restore the old name, or delete the file.",
        _orphaned,
        Fix(
            "Moves the file to the workspace that has the same members, unless that one already "
            "has agents, posts or goals.",
            _move,
        ),
    ),
)

RULES = (
    Rule(
        "policy-invalid",
        "error",
        "A repo's `agents` table, or a workspace's `defaults`, cannot be read in full. Its last "
        "valid policy applies; if it never had one, its agents are disabled.",
        "Correct the line that the finding names.",
    ),
    Rule(
        "channel-unknown",
        "warning",
        "`channels` in `wsctl.toml` has a key that is not a channel role.",
        "Use one of the roles that the finding lists.",
    ),
    Rule(
        "contract-altered",
        "error",
        "A saved contract was edited after its export, so its digest does not match.",
        "Export it again with `wsctl contract export`.",
    ),
    Rule(
        "role-unheld",
        "warning",
        "A case was posted for a role that no session has. It is only in the log.",
        "`wsctl agents list` shows the roles. Post it again when a session has the role.",
    ),
    Rule(
        "author-not-told",
        "warning",
        "A post answers another, but does not reach the session that wrote that one.",
        "Mention that session, or use `wsctl agents reply`.",
    ),
    Rule(
        "key-unread",
        "warning",
        "A plan has a key that wsctl does not read, with a list or a task's id in it. It may be "
        "meant as tasks or dependencies.",
        "Use the keys of `wsctl schema plan` for what wsctl should know.",
    ),
    Rule(
        "requirement-unchecked",
        "warning",
        "A task with subtasks, or a request task, lists validations or evidence. These are "
        "checked only on tasks that a session claims.",
        "Move them to a subtask, or to a task that depends on the request.",
    ),
    Rule(
        "plan-moved",
        "warning",
        "A plan was compiled from a different file than last time.",
        "If these are two plans, change the id of one, and compile both.",
    ),
    Rule(
        "plan-unusable",
        "warning",
        "The file that goals were compiled from is missing, invalid, or now has another plan.",
        "Fix it, compile it from its new location, or remove the plan's goal.",
    ),
    Rule(
        "plan-drift",
        "warning",
        "The goals and their plan differ. The next compile updates the goals to match the plan.",
        "Change the plan, or run `wsctl goals compile PLAN`.",
    ),
    Rule(
        "goal-unplanned",
        "info",
        "Goals were added by hand, and are not in the plan.",
        "To record them, put them in the plan.",
    ),
    Rule(
        "dependency-late",
        "warning",
        "A finished goal now depends on one that is not finished. It stays done.",
        "To have it done again, run `wsctl goals reopen ID --reason TEXT`.",
    ),
    Rule(
        "finished-changed",
        "warning",
        "The title, repo or requirement of a finished task changed in the plan. It stays done, "
        "and its receipt says what was done then.",
        "Use a new id for new work.",
    ),
    Rule(
        "goal-elsewhere",
        "warning",
        "A session claimed a goal that belongs to another repo.",
        "If that was a mistake, run `wsctl goals release ID`.",
    ),
    Rule(
        "goal-revoked",
        "info",
        "A forced suspension revoked an agent's goals.",
        "Others can claim them. Their evidence is kept.",
    ),
    Rule(
        "entry-near-miss",
        "warning",
        "Evidence was recorded under a name similar to one that the goal still needs.",
        "Record it again under that name.",
    ),
    Rule(
        "request-already-resolved",
        "info",
        "`goals block --on` named a request that is already resolved, so the goal is not blocked. "
        "It has the answer as its note.",
        "Read the answer. If the goal must still wait, block it with `--reason`.",
    ),
    Rule(
        "lease-expired",
        "warning",
        "A holder's lease expired, or its session ended. Another agent can claim the goal.",
        "To free it, run `wsctl goals assign ID --anyone`.",
    ),
    Rule(
        "lease-in-future",
        "warning",
        "A lease was taken while the clock was ahead, so it lasts longer than was asked for.",
        "Have its holder renew it, or run `wsctl goals assign ID --anyone`.",
    ),
    Rule(
        "evidence-unverified",
        "warning",
        "A task's latest evidence named `commit` is not a commit in the task's repo.",
        "Fetch the commit, record the right one, or reopen the task.",
    ),
    Rule(
        "upstream-reopened",
        "warning",
        "A task had already started when a task that it depends on was reopened.",
        "Check it against the new result. Completing, accepting or reopening it clears the flag.",
    ),
    Rule(
        "goal-request-failed",
        "warning",
        "The request of a goal could not be sent, read or withdrawn.",
        "Fix the cause that the finding names. The next goals command in that repo tries again.",
    ),
    Rule(
        "release-requested",
        "warning",
        "A disabled agent still holds a goal.",
        "Let it finish, or run `wsctl goals assign ID --anyone`.",
    ),
    Rule(
        "assignee-disabled",
        "warning",
        "A goal is assigned to an agent that is disabled, so no one can claim it.",
        "Run `wsctl goals assign ID --anyone`.",
    ),
    Rule(
        "chain-blocked",
        "warning",
        "A goal is blocked, or is cancelled or retired while others wait for it.",
        "Unblock it, remove it from `depends_on`, or cancel the goals that depend on it.",
    ),
)
