"""`wsctl explain`, and the page that says the same of every code."""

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
filtered, ignored and fixed. The severity is the one that the audit gives; a send that is only held
may report the same code as a warning.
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


def explain(code: str) -> Explanation:
    """What a code means, and how to mend it."""
    rule = rule_for(code)
    texts = rule.meaning, rule.remedy, rule.fix.summary if rule.fix else None
    return Explanation(rule.code, SECTION_OF[rule.code], rule.severity, *texts)


def list_codes() -> CodeList:
    """Every code, in the order of the table."""
    return CodeList([explain(code) for code in RULES])


def rule_for(code: str) -> Rule:
    """The rule of a code, which may be typed as a report shows it: `[identity-auto]`."""
    rule = RULES.get(code.strip("[]: \t").lower().replace("_", "-"))
    if rule is None:
        hint = did_you_mean(code, RULES) + "`wsctl explain` lists the codes."
        message = f"No finding has the code '{code}'. An error carries its own explanation."
        raise NotFound("code-unknown", message, hint)
    return rule


def findings_page() -> str:
    """The Markdown of docs/findings.md."""
    blocks = [_INTRODUCTION.rstrip()]
    for section, rules in SECTIONS.items():
        rows = [
            f"| [`{r.code}`](#{r.code}) | {r.severity} | {'yes' * bool(r.fix)} |" for r in rules
        ]
        blocks += [f"## {TITLES[section]}"]
        blocks += ["\n".join(["| Code | Severity | `--fix` |", "|---|---|---|", *rows])]
        for rule in rules:
            texts = [rule.meaning, f"**To mend it:** {rule.remedy}"]
            texts += [f"**`--fix`:** {rule.fix.summary}"] if rule.fix else []
            blocks += [f"### {rule.code}", *map(_wrapped, texts)]
    return "\n\n".join(blocks) + "\n"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)
