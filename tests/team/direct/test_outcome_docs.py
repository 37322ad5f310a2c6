"""Help, the MCP tools and the docs all match the table of outcomes."""

from typing import get_args

import pytest

from tests.support import PROJECT
from workspace_tool.mcp_server.registry import ToolRegistry
from workspace_tool.team.direct.outcomes import LIMITS, OUTCOMES, Outcome

PAGE = PROJECT / "docs/teams.md"


def test_every_outcome_has_a_row_and_only_rate_limits_are_retryable():
    assert tuple(OUTCOMES) == get_args(Outcome)
    retried = [outcome for outcome, info in OUTCOMES.items() if info.retryable]
    assert retried == ["rate-limited", "fan-out-exceeded", "queue-full"]


@pytest.mark.parametrize("where", ["send", "reply", "notify", "mcp"])
def test_help_and_tools_list_each_outcome_in_order(shop, where):
    if where == "mcp":
        tools = ToolRegistry(shop.context("web")).offered()
        text = next(tool.description for tool in tools if tool.name == "agents_send")
    else:
        shown = shop.anonymous.text("agents", where, "--help")
        assert max(map(len, shown.splitlines())) <= 80
        text = " ".join(shown.split())
    for outcome, info in OUTCOMES.items():
        _, row, text = text.partition(f"{outcome}: {info.when}")
        assert row
        assert text.startswith(" Retry") == info.retryable
    assert LIMITS in text


def test_docs_list_each_outcome():
    page = PAGE.read_text(encoding="utf-8")
    for outcome, info in OUTCOMES.items():
        assert f"| `{outcome}` | {info.when} | {'yes' if info.retryable else 'no'} |" in page
