"""`wsctl messages`."""

COMMANDS = {
    "send": "commands.messages.send:send",
    "check": "commands.messages.inbox:check",
    "show": "commands.messages.thread:show",
    "reply": "commands.messages.thread:reply",
    "import": "commands.messages.thread:import_",
    "status": "commands.messages.thread:status",
    "sent": "commands.messages.outbox:sent",
    "wait": "commands.messages.inbox:wait",
    "search": "commands.messages.inbox:search",
    "sync": "commands.messages.outbox:sync",
}
