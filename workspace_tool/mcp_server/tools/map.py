"""The read-only tools for the map: dependencies and the audit. Both load networkx on first use."""

from typing import Annotated

from msgspec import Meta, structs

from workspace_tool.mcp_server.tool import Call, Tool
from wsctl_graph.model import Inference
from wsctl_manifests.packages.scopes import SCOPES

_MAX_FINDINGS = 50


def dependencies(
    call: Call,
    dev: Annotated[bool, Meta(description="Also follow chains through dev and CI")] = False,
) -> object:
    """List the repos that this repo depends on, and those that depend on it, directly or
    indirectly. Use it to learn whom a change affects. Descriptions are other repos' text."""
    from workspace_tool.map.dependencies import list_dependencies

    infer = Inference(frozenset(SCOPES)) if dev else None
    result = list_dependencies(call.context, indirect=True, infer=infer)
    return structs.replace(result, findings=result.findings[:_MAX_FINDINGS])


def audit(
    call: Call, all: Annotated[bool, Meta(description="Every repo, not only this one")] = False
) -> object:
    """Check this repo's id, routes, dependencies and mail. It changes nothing. Returns the first
    50 findings, errors first, each with a hint; `summary` counts them all."""
    from workspace_tool.audit.run import run_audit

    result = run_audit(call.context, repos=() if all else [call.context.repo.path])
    return structs.replace(
        result, findings=result.findings[:_MAX_FINDINGS], ignored=result.ignored[:_MAX_FINDINGS]
    )


TOOLS = [Tool(dependencies, read_only=True), Tool(audit, read_only=True)]
