"""`wsctl messages`."""

COMMANDS = {
    "send": "messages.send:send",
    "check": "messages.inbox:check",
    "show": "messages.thread:show",
    "reply": "messages.thread:reply",
    "import": "messages.thread:import_",
    "status": "messages.thread:status",
    "sent": "messages.transport:sent",
    "wait": "messages.inbox:wait",
    "search": "messages.inbox:search",
    "sync": "messages.transport:sync",
}
