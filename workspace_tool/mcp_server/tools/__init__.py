"""The MCP tools, one module per area. Each docstring is the description that agents read."""
