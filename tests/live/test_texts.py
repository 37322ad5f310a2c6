"""Help, the MCP tools and the docs all say what the one table says."""

from typing import get_args

import pytest

from tests.support import PROJECT
from workspace_tool.mcp_server.registry import ToolRegistry
from workspace_tool.runtime.direct.outcomes import LIMITS, OUTCOMES, Outcome

PAGE = PROJECT / "docs/live.md"


def test_every_outcome_has_a_row_and_only_spent_budgets_are_retried():
    assert tuple(OUTCOMES) == get_args(Outcome)
    retried = [outcome for outcome, meaning in OUTCOMES.items() if meaning.retryable]
    assert retried == ["rate-limited", "fan-out-exceeded", "queue-full"]


@pytest.mark.parametrize("where", ["send", "reply", "notify", "mcp"])
def test_help_and_tools_give_each_row_in_order(shop, where):
    if where == "mcp":
        tools = ToolRegistry(shop.context("web")).offered()
        text = next(tool.description for tool in tools if tool.name == "agents_send")
    else:
        shown = shop.anonymous.text("agents", where, "--help")
        assert max(map(len, shown.splitlines())) <= 80
        text = " ".join(shown.split())
    for outcome, meaning in OUTCOMES.items():
        _, row, text = text.partition(f"{outcome}: {meaning.when}")
        assert row
        assert text.startswith(" Retry") == meaning.retryable
    assert LIMITS in text


def test_the_page_is_current():
    page = PAGE.read_text(encoding="utf-8")
    for outcome, meaning in OUTCOMES.items():
        assert f"| `{outcome}` | {meaning.when} | {'yes' if meaning.retryable else 'no'} |" in page
