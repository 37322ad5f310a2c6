"""The MCP server: a thin layer over the same use cases as the commands."""
