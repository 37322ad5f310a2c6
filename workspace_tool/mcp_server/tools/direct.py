"""The tools for direct messages. They are offered with the other runtime tools."""

from workspace_tool.mcp_server.tool import Call, Tool
from workspace_tool.team.direct import outcomes, send


def agents_send(call: Call, to: list[str] | str, body: str) -> object:
    """Send a direct message to sessions by handle, or to all of an agent's sessions by its name.
    It wakes an idle agent, so send only what needs attention. Each target gets one outcome:"""
    return send.send(call.context, to, body)


def agents_reply(call: Call, event: int, body: str) -> object:
    """Reply directly to the session that wrote an event. Do not send a bare acknowledgement. The
    outcomes are those of agents_send."""
    return send.reply(call.context, event, body)


def agents_notify(call: Call, to: str) -> object:
    """Ask an agent to check its unread messages, with a fixed text. The outcomes are
    those of agents_send."""
    return send.notify(call.context, to)


TOOLS = [
    Tool(agents_send, more=" ".join([*outcomes.as_lines(), outcomes.LIMITS])),
    Tool(agents_reply),
    Tool(agents_notify),
]
