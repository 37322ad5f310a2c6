"""Rules for mail that is stuck, lost or misfiled."""

from collections.abc import Iterator

from workspace_tool.audit.fixes import Fixed, FixPlan
from workspace_tool.audit.rule import Fix, Rule, ScopedFinding
from workspace_tool.core import merge_driver
from workspace_tool.core.context import Context
from workspace_tool.messages.storage.journal.files import may_have_mail
from workspace_tool.messages.transport.conflicts import plan_repair, worktree_conflicts
from workspace_tool.messages.transport.health import Health
from workspace_tool.messages.transport.remote import RemoteCache


def _mail(tree: Context) -> Iterator[ScopedFinding]:
    if repos := list(filter(may_have_mail, tree.scan.repos)):
        cache = RemoteCache()
        for repo in repos:
            findings = Health(tree.with_repo(repo), cache).findings() + worktree_conflicts(repo)
            yield from (ScopedFinding(finding, [repo]) for finding in findings)


def _drivers(tree: Context) -> Iterator[ScopedFinding]:
    seen = set()
    for repo in tree.scan.repos:
        if (clone := merge_driver.clone_of(repo.path)) and clone.common not in seen:
            seen.add(clone.common)
            if not merge_driver.is_registered(clone):
                yield ScopedFinding(merge_driver.missing_finding(repo.id), [repo])


def _register_driver(plan: FixPlan, item: ScopedFinding) -> None:
    [repo] = item.repos

    def register() -> bool:
        failures = merge_driver.register([(repo.id, repo.path)])
        plan.batch.findings += failures
        return not failures

    plan.defer(Fixed(item.finding.code, repo.id, "register the merge driver"), register)


def _repair_records(plan: FixPlan, item: ScopedFinding) -> None:
    [repo] = item.repos
    with plan.batch.attempt(repo):
        if repair := plan_repair(plan.tree.with_repo(repo), item.finding.file or ""):
            plan.defer(Fixed(item.finding.code, repo.id, repair.summary), repair.write)


RULES = (
    Rule(
        "delivery-held",
        "warning",
        "A message is still in the repo's outbox, because its route is broken or the target could "
        "not be written to. It does not expire.",
        "`wsctl route TARGET` shows the cause. Fix that, and run `wsctl messages sync`.",
        _mail,
    ),
    Rule(
        "package-invalid",
        "warning",
        "A mail file is damaged, or has a format that this version cannot read. It stays where it "
        "is, and other mail is not affected.",
        "If a newer wsctl wrote it, upgrade. Otherwise look at the file, and correct or remove it.",
        _mail,
    ),
    Rule(
        "requests-invalid",
        "error",
        "`requests.json` is invalid or has an unknown shape, most often after a merge in a clone "
        "without the merge driver. Commands that would change it refuse. In a linked worktree "
        "this is only a warning.",
        "After a merge, run `wsctl audit transport --fix`. Otherwise restore the file with git.",
        _mail,
        Fix(
            "Merges both sides from git's index. If only the conflict markers are left, it checks "
            "each reply against its mail file, and refuses if it cannot.",
            _repair_records,
        ),
    ),
    Rule(
        "resolution-unsent",
        "warning",
        "An imported request was closed by hand, and its sender has not been notified.",
        "Run `wsctl requests close ID` in the repo, which sends the resolution.",
        _mail,
    ),
    Rule(
        "mailbox-orphaned",
        "warning",
        "Answers or receipts are parked for a repo that cannot be found.",
        "If that repo moved, bring it back and run `wsctl messages sync` in it. If it is gone for "
        "good, delete its folder under `.prd_plugin/mailboxes/`.",
        _mail,
    ),
    Rule(
        "delivery-unacknowledged",
        "info",
        "A request was delivered, and no receipt says that anyone has read it.",
        "Start an agent in the target with `wsctl dispatch`, or turn on waking there. If it has "
        "gone from that inbox, `wsctl messages sync` in the sender delivers it again.",
        _mail,
    ),
    Rule(
        "reply-uncollected",
        "info",
        "An answer is parked in this repo, and the repo that asked has not collected it yet.",
        "Run `wsctl messages sync` in the repo that asked, or `wsctl messages sync --all`.",
        _mail,
    ),
    Rule(
        "delivery-vanished",
        "warning",
        "The target imported or resolved a request, and no longer has it. It may be a new clone, "
        "or another repo of the same name, so the request is not delivered again unasked.",
        "To deliver it again, run `wsctl messages resend ID`. If it is finished, `wsctl messages "
        "purge ID` removes it here too.",
        _mail,
    ),
    Rule(
        "record-without-package",
        "info",
        "`requests.json` records an open request or a reply that was written in another clone. Its "
        "mail file is neither here nor in the other repo, so that repo has not received it. wsctl "
        "does not send mail just because git brought in a record.",
        "To send it from this clone, run `wsctl messages resend ID`.",
        _mail,
    ),
    Rule(
        "message-misfiled",
        "warning",
        "A text merge put a reply under the wrong request in `requests.json`. Its mail file says "
        "where it belongs, so wsctl ignores it there and never sends it.",
        "Run `wsctl audit transport --fix`, and commit the file.",
        _mail,
        Fix("Moves the reply to its own record, and reopens the wrong one.", _repair_records),
    ),
    Rule(
        "merge-driver-missing",
        "info",
        "The clone does not use `wsctl requests merge` for `requests.json`, or that program has "
        "moved. Branches that each add a record will conflict.",
        "Run `wsctl audit transport --fix`, once in each new clone.",
        _drivers,
        Fix("Registers it in the clone's config and `info/attributes`.", _register_driver),
    ),
    Rule(
        "journal-damaged",
        "error",
        "Some copies in the journal are not valid, and were not restored.",
        "Run `wsctl messages sync --all`, which fetches what the other end still has. Then "
        "delete the folder that the finding names.",
        _mail,
    ),
    Rule(
        "journal-unwritable",
        "warning",
        "The journal lacks some mail and cannot be written, as in an agent's sandbox. Until it "
        "catches up, `git clean -fdx` would remove that mail.",
        "Run `wsctl messages sync` outside the sandbox.",
        _mail,
    ),
    Rule(
        "consumer-unreachable",
        "warning",
        "A change notice was not sent to a consumer, because the provider does not declare it or "
        "policy refuses the route. The tally is not complete until that consumer has signed off.",
        "Declare it as the finding says, and run `wsctl messages announce --update ID`.",
    ),
)
