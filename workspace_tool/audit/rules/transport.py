"""Is any mail stuck?"""

from collections.abc import Iterator

from workspace_tool.audit.fixes import FixPlan
from workspace_tool.audit.rule import Fix, Rule, ScopedFinding
from workspace_tool.core.context import Context


def _mail(tree: Context) -> Iterator[ScopedFinding]:
    for repo in (repo for repo in tree.scan.repos if repo.paths.may_have_mail()):
        from workspace_tool.messages.transport.health import transport_findings

        for finding in transport_findings(tree.acting_as(repo)):
            yield ScopedFinding(finding, [repo])


def _merge(plan: FixPlan, seen: ScopedFinding) -> None:
    from workspace_tool.messages.storage.merge_conflicts import merge_requests

    [repo] = seen.repos
    with plan.batch.attempt(repo) as changes:
        if merge_requests(changes, repo):
            plan.record(seen.finding.code, repo, "keep both sides of the conflict in requests.json")


RULES = (
    Rule(
        "delivery-held",
        "warning",
        "A package waits in the repo's outbox, because its route was broken or the target could "
        "not be written to. It does not expire.",
        "`wsctl route TARGET` shows the cause. Mend that, and run `wsctl messages sync`.",
        _mail,
    ),
    Rule(
        "package-invalid",
        "warning",
        "A file among the mail is not a package that this version can read. It stays where it is, "
        "and the other mail is not affected.",
        "If a newer wsctl wrote it, upgrade. Otherwise look at the file, and correct or remove it.",
        _mail,
    ),
    Rule(
        "requests-invalid",
        "warning",
        "`requests.json` is broken or has a shape that wsctl does not know, most often after a "
        "merge of two branches that each added a request. Commands that would change it refuse.",
        "After a merge, run `wsctl audit transport --fix`. Otherwise restore the file with git.",
        _mail,
        Fix("Resolves git's conflict markers by `uid`, keeping the records of both sides.", _merge),
    ),
    Rule(
        "resolution-unsent",
        "warning",
        "An imported request was closed by hand, and the repo that asked has not been told.",
        "Run `wsctl requests close ID` in the repo, which sends the resolution.",
        _mail,
    ),
    Rule(
        "mailbox-orphaned",
        "warning",
        "Answers or receipts are parked for a repo that cannot be found, so nobody is known to "
        "be coming for them.",
        "If that repo moved, bring it back and run `wsctl messages sync` in it. If it is gone for "
        "good, delete its folder under `.prd_plugin/mailboxes/`.",
        _mail,
    ),
    Rule(
        "delivery-unacknowledged",
        "info",
        "A request was delivered, and no receipt says that anyone has read it.",
        "Run `wsctl install HOST --wake` in the target, and start its agent. If it has gone from "
        "that inbox, `wsctl messages sync` in the sender delivers it again.",
        _mail,
    ),
    Rule(
        "reply-uncollected",
        "info",
        "An answer is parked in this repo, and the repo that asked has not collected it yet.",
        "Run `wsctl messages sync` in the repo that asked, or `wsctl messages sync --all`.",
        _mail,
    ),
)
