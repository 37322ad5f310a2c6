"""Make sure that a hint offers `audit --fix` only for a finding that it would fix."""

from workspace_tool.audit.fixes import FixPlan
from workspace_tool.audit.rule import ScopedFinding
from workspace_tool.audit.rules import RULES
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint


def with_checked_offer(plans: FixPlan, item: ScopedFinding) -> Finding:
    """Plan the fix that a finding offers. If that would not work, say so in place of the offer."""
    finding = item.finding
    rule = RULES.get(finding.code)
    offers = [c for c in finding.commands if c.arguments[0] == "audit" and "--fix" in c.arguments]
    if not (rule and rule.fix and offers):
        return finding
    plan = plans.trial()
    rule.fix.plan(plan, item)
    fixed, _ = plan.finish(dry_run=True)
    if plan.batch.findings:
        refusal = plan.batch.findings[0]
        return finding.with_hint(Hint(refusal.message, " ", refusal.full_hint))
    return finding if fixed else finding.with_hint("Correct this by hand.")
