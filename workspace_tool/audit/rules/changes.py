"""Codes from `graph affected`, `dispatch`, `repos` and `clone`."""

from workspace_tool.audit.rule import Rule

RULES = (
    Rule(
        "worktree-outside-root",
        "warning",
        "`exec` and `dispatch` never run outside the root. They used the main checkout, which "
        "lacks the changes of the worktree that they were started in.",
        "Run the command in the worktree yourself, or keep worktrees under the root.",
    ),
    Rule(
        "consumer-uses-release",
        "warning",
        "A dependant takes the changed repo by version or by URL. The command that `exec` ran "
        "there used a release, and has not seen the change.",
        "Run `wsctl test`, which tests each dependant against the working copy.",
    ),
    Rule(
        "notice-outdated",
        "warning",
        "The repo's files have changed since a notice was answered, or a consumer has appeared "
        "since it was sent. Those answers no longer count.",
        "Run `wsctl messages announce --update ID` to ask those consumers again.",
    ),
    Rule(
        "member-missing",
        "warning",
        "A repo is a member of the change, but no checkout of it has the change's branch. Its work "
        "on that branch was not read, so the answer is incomplete.",
        "Run `wsctl change start NAME REPO` to give it a worktree again.",
    ),
    Rule(
        "branch-behind",
        "warning",
        "The library's checkout lacks shipped changes that its upstream or its default branch has "
        "gained. The release would contain them unchecked, so the change is not ready.",
        "Merge that branch into the checkout, and run `wsctl test` again.",
    ),
    Rule(
        "branch-unmerged",
        "warning",
        "The library has merged the change's branch, and a dependant has not. That dependant "
        "was read without its work on the branch.",
        "Merge the branch there, and run the command again.",
    ),
    Rule(
        "change-elsewhere",
        "warning",
        "`wsctl change status` ran in a repo that has no change of its own, while one of its "
        "providers has. The result is about this repo's own release.",
        "To check the provider's change, run the command in that provider.",
    ),
    Rule(
        "result-ignored",
        "warning",
        "A result that `--results` names is for other files, another command or other linked "
        "repos, so it says nothing about the change as it is now.",
        "Run `wsctl test --json` on the present files, and pass those results.",
    ),
    Rule(
        "answer-contradicted",
        "warning",
        "A repo answered a change notice with `done` or `unaffected`, but its tests fail with the "
        "change, or it still uses a removed symbol. The answer does not clear it.",
        "Fix the repo, or answer again with `declined`.",
    ),
    Rule(
        "evidence-unavailable",
        "warning",
        "The change that a notice is about could not be read from its recipient, so the notice "
        "has no evidence, and an answer to it was not checked.",
        "Check that the sender is in the tree, and has the notice's branch checked out.",
    ),
    Rule(
        "fix-failed",
        "error",
        "`wsctl change fix` could not give a repo its worktree or its notice, or could not commit "
        "the fix. An agent's work stays in the worktree. The other repos were not affected.",
        "Correct the cause that the finding names, and run the command again.",
    ),
    Rule(
        "base-is-head",
        "warning",
        "No REF was given, HEAD is already on the default branch, and nothing is uncommitted. "
        "There was nothing to compare, which does not mean that nothing changed.",
        "Name the last state that consumers know, such as `--since v1.2.0` or `--since HEAD~1`.",
    ),
    Rule(
        "change-unknown",
        "error",
        "Git cannot tell what changed in a repo: it has no such REF, it is a shallow clone, or it "
        "is not a git repo. Repos that its changes affect are missing from the result.",
        "Use a REF that the repo has, run `git fetch --unshallow` there, or run the command inside "
        "the one repo that you changed.",
    ),
    Rule(
        "source-unreadable",
        "warning",
        "A source file may hold a changed symbol, or a use of one, but could not be read in full. "
        "It does not parse, is past a limit, or is in a language that has no reader.",
        "Look for uses in it yourself, or run the dependants' tests with `wsctl test`.",
    ),
    Rule(
        "dispatch-gave-up",
        "warning",
        "`wsctl dispatch` has started an agent twice for a request or a task, with no result. It "
        "starts no more runs for it. The request stays open.",
        "Read the runs' logs, and fix the cause. Then run `wsctl dispatch` with `--retry`, or "
        "answer the request yourself.",
    ),
    Rule(
        "dispatch-failed",
        "error",
        "`wsctl dispatch` could not read a repo's mail or goals, or could not record a run there. "
        "The other repos were not affected.",
        "Fix the cause that the finding names, and run the command again.",
    ),
    Rule(
        "dispatch-stopped",
        "error",
        "The host reached a usage limit or could not log in, so `wsctl dispatch` started no more "
        "runs. The runs that this affected used up no try.",
        "Wait for the limit to reset, or log in to the host. Then run the command again.",
    ),
    Rule(
        "git-failed",
        "warning",
        "`git status` failed in a repo, so `wsctl repos --git` shows no state for it.",
        "Run `git status` there, and fix what it reports.",
    ),
    Rule(
        "remote-unsaved",
        "warning",
        "`wsctl repos --save` left a repo out, because `wsctl clone` could not clone it.",
        "Add one with `git remote add origin URL`, and save again.",
    ),
    Rule(
        "service-paths-invalid",
        "warning",
        "The `paths` of a provided service cannot be used, so any change counts for that service.",
        "Give the entry a `service`, and make `paths` a list of gitignore patterns.",
    ),
)
