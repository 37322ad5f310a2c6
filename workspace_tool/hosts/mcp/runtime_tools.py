"""The tools for a workspace's runtime. They are offered only where the substrate is embedded."""

from workspace_tool.hosts.mcp.tool import Call, Tool

TOOLS: list[Tool] = []


def waiting_deliveries(call: Call) -> int:
    """How many deliveries wait for this server's session. It never fails."""
    return 0
