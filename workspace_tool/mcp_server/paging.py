"""Split a long result into pages that hosts accept."""

PAGE_SIZE_VARIABLE = "WSCTL_MCP_PAGE_SIZE"
