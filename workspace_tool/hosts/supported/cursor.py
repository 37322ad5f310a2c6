"""Cursor."""

import os
from collections.abc import Mapping

from workspace_tool.hosts.entries.agents_md import AgentsBlock
from workspace_tool.hosts.entries.host_files import FileFormat
from workspace_tool.hosts.entries.mcp_entry import ServerEntry
from workspace_tool.hosts.entries.text_entries import SKILL
from workspace_tool.hosts.host import Host, home_folder


def _user_folder(env: Mapping[str, str]) -> str:
    return os.path.join(home_folder(env), ".cursor")


HOST = Host(
    name="cursor",
    title="Cursor",
    user_folder=_user_folder,
    server=ServerEntry(
        files=(".cursor/mcp.json",),
        tables=("mcpServers",),
        # Cursor does not promise to start a server in the project's folder.
        entry={
            "type": "stdio",
            "command": "wsctl",
            "args": ["mcp", "--repo", "${workspaceFolder}"],
        },
        format=FileFormat(allows_comments=True),
    ),
    context_entry=AgentsBlock(),
    steps=("Open the repo's own folder in Cursor, and enable wsctl in its MCP settings.",),
    skill=SKILL,
)
