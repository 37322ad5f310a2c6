"""Explain an empty answer: what was not read, and which option would find more."""

from workspace_tool.core.context import Context
from wsctl_graph.model import Inference
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import pluralize
from wsctl_manifests.packages.scopes import DEFAULT_SCOPES, SCOPES

GAP_CODES = frozenset(
    {"dependencies-not-inferred", "dependency-ambiguous", "manifest-invalid", "folder-unreadable"}
    | {"package-file-invalid", "package-file-unsupported"}
)
"""The findings which mean that dependencies may be missing from a result."""


def find_gaps(
    context: Context, used: Inference | bool | None, providers: set[str] | None = None
) -> list[Finding]:
    """Return findings for the dependencies that a wider inference would add.

    With `providers`, which are paths, only dependencies on those count. If nothing was inferred,
    the findings about unreadable package files are included.
    """
    from wsctl_graph.dependencies.matching import Dependencies

    options = Inference() if used is True else used or Inference(frozenset())
    if options.scopes.issuperset(SCOPES):
        return []
    widest = Dependencies(context.router, Inference(frozenset(SCOPES), options.packages))
    found = [d for d in widest.found if providers is None or d.provider in providers]
    known = {(d.source, d.provider) for d in found if d.scope in options.scopes}
    findings = []
    for flag, scopes in (("--infer", DEFAULT_SCOPES), ("--scope ci", {"ci"}), ("--dev", {"dev"})):
        pairs = {(d.source, d.provider) for d in found if d.scope in scopes} - known
        if pairs:
            known |= pairs
            number = pluralize(len(pairs), "dependency", "dependencies")
            message = f"package files state {number} that this result leaves out"
            hint = f"Add {flag} to include {'them' if len(pairs) > 1 else 'it'}."
            findings.append(Finding("dependencies-not-inferred", "info", None, message, hint))
    if not used:
        findings += Dependencies(context.router, Inference()).findings if widest.findings else ()
    return findings


def has_gaps(findings: list[Finding]) -> bool:
    """Return whether a result may be missing dependencies."""
    return any(finding.code in GAP_CODES for finding in findings)
