"""The tools for a checkout's notes. They are offered only where the notes folder exists."""

from workspace_tool.hosts.mcp.tool import Tool

TOOLS: list[Tool] = []
