"""The runtime's part of the hooks."""

from workspace_tool.hosts.hook_call import HookCall


def runtime_lines(event: str, call: HookCall, tree: str) -> list[str]:
    """Lines for the agent's context; for `stop`, the reason to go on. `tree` holds `.wsctl/`.

    A line of quoted data starts with `- `, and `overview.quoting.quoted` makes it safe.
    """
    return []
