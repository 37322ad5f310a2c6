"""Codes that contracts, chat and goals report. The audit has no check for them."""

from workspace_tool.audit.rule import Rule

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
        "A task with subtasks lists validations or evidence. These are checked only on tasks "
        "without subtasks.",
        "Move them to a subtask.",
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
        "If the work must be done again, add a task for that.",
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
        "lease-expired",
        "warning",
        "A holder's lease expired, or its session ended. Another agent can claim the goal.",
        "To free it, run `wsctl goals assign ID --anyone`.",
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
