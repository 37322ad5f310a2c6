"""`wsctl explain`: describe finding codes, on the terminal and in docs/findings.md."""

import textwrap

from workspace_tool.audit.rule import Rule
from workspace_tool.audit.rules import RULES, SECTION_OF, SECTIONS
from wsctl_manifests.base.errors import NotFound, did_you_mean
from wsctl_manifests.base.findings import Report, Severity

TITLES = {
    "identity": "Identity",
    "routing": "Routing",
    "transport": "Transport",
    "any": "In every audit",
    "other": "From other commands",
}
_INTRODUCTION = """\
# Finding codes

<!-- Generated from workspace_tool/audit/rules. Edit the rules, not this page. -->

`wsctl explain CODE` prints the same text. [The audit](audit.md) describes how findings are
filtered, ignored and fixed. The severity shown is the audit's. A send that is held may report the
same code as a warning.
"""


class Explanation(Report):
    """One code. `fix` is what `wsctl audit --fix` does about it, if anything."""

    code: str
    group: str
    severity: Severity
    meaning: str
    remedy: str
    fix: str | None


class CodeList(Report):
    """Every code."""

    codes: list[Explanation]


def explain_code(code: str) -> Explanation:
    """Return what a code means and how to fix it."""
    rule = rule_for(code)
    return Explanation(
        code=rule.code,
        group=SECTION_OF[rule.code],
        severity=rule.severity,
        meaning=rule.meaning,
        remedy=rule.remedy,
        fix=rule.fix.summary if rule.fix else None,
    )


def list_codes() -> CodeList:
    """Return every code, in the order of the rule table."""
    return CodeList([explain_code(code) for code in RULES])


def rule_for(code: str) -> Rule:
    """Return the rule for a code. The code may be pasted from a report: `[identity-auto]`."""
    rule = RULES.get(code.strip("[]: \t").lower().replace("_", "-"))
    if rule is None:
        hint = did_you_mean(code, RULES) + "`wsctl explain` lists the codes."
        message = f"No finding has the code '{code}'. Error codes are not listed here."
        raise NotFound("code-unknown", message, hint)
    return rule


def findings_page() -> str:
    """Return the Markdown of docs/findings.md."""
    blocks = [_INTRODUCTION.rstrip()]
    for section, rules in SECTIONS.items():
        rows = [
            f"| [`{r.code}`](#{r.code}) | {r.severity} | {'yes' * bool(r.fix)} |" for r in rules
        ]
        blocks += [f"## {TITLES[section]}"]
        blocks += ["\n".join(["| Code | Severity | `--fix` |", "|---|---|---|", *rows])]
        for rule in rules:
            texts = [rule.meaning, f"**How to fix it:** {rule.remedy}"]
            texts += [f"**`--fix`:** {rule.fix.summary}"] if rule.fix else []
            blocks += [f"### {rule.code}", *map(_wrap, texts)]
    return "\n\n".join(blocks) + "\n"


def _wrap(text: str) -> str:
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)
