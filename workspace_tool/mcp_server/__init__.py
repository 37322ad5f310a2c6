"""The MCP front end: a stdio server that offers the use cases as tools."""
