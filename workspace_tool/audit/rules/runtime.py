"""Codes that contracts, chat and goals report. The audit has no check for them."""

from workspace_tool.audit.rule import Rule

RULES = (
    Rule(
        "policy-invalid",
        "error",
        "A repo's `agents` table, or a workspace's `defaults`, cannot be read in full. Its last "
        "good policy applies; if it never had one, its agents are disabled.",
        "Correct the line that the finding names.",
    ),
    Rule(
        "channel-unknown",
        "warning",
        "`channels` in `wsctl.toml` gives a title to something that is not a channel's role.",
        "Use one of the roles that the finding lists.",
    ),
    Rule(
        "contract-altered",
        "error",
        "A saved contract was edited after its export, so its digest does not fit.",
        "Export it again with `wsctl contract export`.",
    ),
    Rule(
        "role-unheld",
        "warning",
        "A case was posted for a role that no session has. It is only in the log.",
        "`wsctl agents list` shows the roles. Post it again when one is here.",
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
        "A task with tasks of its own lists validations or evidence. Only leaves are asked for "
        "those.",
        "Move them to a task below it.",
    ),
    Rule(
        "plan-moved",
        "warning",
        "A plan was compiled from another file than last time.",
        "If these are two plans, give one another id, and compile both.",
    ),
    Rule(
        "plan-unusable",
        "warning",
        "The file that goals were compiled from is gone, broken, or now holds another plan.",
        "Mend it, compile it from its new place, or remove the plan's goal.",
    ),
    Rule(
        "plan-drift",
        "warning",
        "The goals and their plan differ. The next compile makes them as the plan says.",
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
        "The plan now gives a finished task another title, repo or requirement. It stays done, "
        "and its receipt says what was done then.",
        "Give new work an id that has not been used.",
    ),
    Rule(
        "goal-elsewhere",
        "warning",
        "A session claimed a goal of another repo than its own.",
        "If that was a slip, run `wsctl goals release ID`.",
    ),
    Rule(
        "goal-revoked",
        "info",
        "A forced suspension took goals from an agent.",
        "Others can claim them. Their evidence is kept.",
    ),
    Rule(
        "entry-near-miss",
        "warning",
        "Evidence was recorded under a name much like one that the goal still needs.",
        "Record it again under that name.",
    ),
    Rule(
        "lease-expired",
        "warning",
        "A holder's lease ran out, or its session left. Another can claim the goal.",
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
        "A goal is kept for an agent that is disabled, so no one can claim it.",
        "Run `wsctl goals assign ID --anyone`.",
    ),
    Rule(
        "chain-blocked",
        "warning",
        "A goal is blocked, or is cancelled or retired while others wait for it.",
        "Unblock it, take it out of `depends_on`, or cancel what waits for it.",
    ),
)
