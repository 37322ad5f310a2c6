"""Agent hosts: the MCP server, hooks and installers."""
