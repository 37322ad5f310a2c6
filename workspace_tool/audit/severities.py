"""Apply `[audit.severity]` from `wsctl.toml`."""

from collections.abc import Iterator

from msgspec import structs

from workspace_tool.audit.rule import ScopedFinding
from workspace_tool.audit.rules import RULES
from workspace_tool.core.context import Context
from wsctl_manifests.base.errors import did_you_mean
from wsctl_manifests.base.findings import Finding


def with_severities(tree: Context, findings: list[Finding]) -> list[Finding]:
    """Return the findings with the severities that the tree sets for their codes."""
    chosen = {_as_code(key): value for key, value in tree.settings.audit.severity.items()}
    return [
        structs.replace(f, severity=chosen[f.code]) if f.code in chosen else f for f in findings
    ]


def unknown_codes(tree: Context) -> Iterator[ScopedFinding]:
    """Report each key that is not a code. A typo would otherwise turn a check off in silence."""
    top = tree.loaded_settings.top
    for key in tree.settings.audit.severity:
        if _as_code(key) not in RULES:
            message = f"audit.severity.{key} is not read; no finding has that code"
            hint = did_you_mean(key, RULES) + "`wsctl explain` lists the codes."
            line = top.document.line_of(("audit", "severity", key)) if top else None
            yield ScopedFinding(
                Finding("key-near-miss", "warning", None, message, hint, tree.tree_file, line)
            )


def _as_code(key: str) -> str:
    return key.lower().replace("_", "-")
