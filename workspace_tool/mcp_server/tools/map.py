"""The read-only tools for dependencies, changes and the audit. They load networkx on first use."""

from collections import Counter
from typing import Annotated

import msgspec
from msgspec import Meta, structs

from workspace_tool.change.symbols.results import KINDS
from workspace_tool.mcp_server.tool import Call, Tool
from wsctl_graph.model import Inference
from wsctl_manifests.packages.scopes import SCOPES

_MAX_FINDINGS = 50
_MAX_ITEMS = 50
_MAX_USES = 200

_Since = Annotated[str | None, Meta(description="A git ref; by default the default branch")]


def dependencies(
    call: Call,
    dev: Annotated[bool, Meta(description="Also follow chains through dev and CI")] = False,
) -> object:
    """List the repos that this repo depends on, and those that depend on it, directly or
    indirectly. Descriptions are other repos' text."""
    from workspace_tool.map.dependencies import list_dependencies  # It loads networkx.

    infer = Inference(frozenset(SCOPES)) if dev else None
    result = list_dependencies(call.context, indirect=True, infer=infer)
    return structs.replace(result, findings=result.findings[:_MAX_FINDINGS])


def affected(call: Call, since: _Since = None) -> object:
    """List the symbols that this repo's working copy changes, the version that needs, and the
    repos and lines that use them. Uses may be missing, so `no-use-found` clears nobody. `omitted`
    counts what was cut from long lists."""
    from workspace_tool.change.affected import list_affected  # It loads networkx.

    result = list_affected(call.context, since)
    result.findings = call.context.with_file_findings(result.findings)
    shown = msgspec.to_builtins(result)
    omitted = Counter(findings=_cut(shown["findings"], _MAX_FINDINGS))
    for change in shown["changed"]:
        omitted.update({key: _cut(change[key], _MAX_ITEMS) for key in ("files", "symbols")})
    users = [repo for repo in shown["affected"] if repo["uses"]]
    for repo in users:
        repo["uses"].sort(key=lambda use: KINDS.index(use["kind"]))
        omitted["uses"] += _cut(repo["uses"], max(_MAX_USES // len(users), 1))
    return shown | {"omitted": dict(+omitted)}


def uses(
    call: Call,
    symbol: Annotated[str, Meta(description="Such as parse or Client.send")],
    since: _Since = None,
) -> object:
    """List the lines in other repos that use one of this repo's symbols, before you change or
    remove it. Uses may be missing. `omitted` counts what was cut from long lists."""
    from workspace_tool.change.uses import list_uses  # It loads networkx.

    result = list_uses(call.context, symbol, since)
    result.findings = call.context.with_file_findings(result.findings)
    shown = msgspec.to_builtins(result)
    limits = {"symbols": _MAX_ITEMS, "uses": _MAX_USES, "findings": _MAX_FINDINGS}
    omitted = Counter({key: _cut(shown[key], limit) for key, limit in limits.items()})
    return shown | {"omitted": dict(+omitted)}


def _cut(items: list[object], limit: int) -> int:
    """Shorten a list, because hosts reject long results. Return how many items went."""
    count = max(len(items) - limit, 0)
    del items[limit:]
    return count


def audit(
    call: Call, all: Annotated[bool, Meta(description="Every repo, not only this one")] = False
) -> object:
    """Check this repo's id, routes, dependencies and mail. It changes nothing. Returns the first
    50 findings, errors first, each with a hint; `summary` counts them all."""
    from workspace_tool.audit.run import run_audit  # It loads networkx.

    result = run_audit(call.context, repos=() if all else [call.context.repo.path])
    return structs.replace(
        result, findings=result.findings[:_MAX_FINDINGS], ignored=result.ignored[:_MAX_FINDINGS]
    )


TOOLS = [Tool(run, read_only=True) for run in (dependencies, affected, uses, audit)]
