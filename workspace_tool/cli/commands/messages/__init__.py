"""`wsctl messages`."""

COMMANDS = {
    "announce": "commands.messages.notices:announce_",
    "tally": "commands.messages.notices:tally_",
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
    "resend": "commands.messages.repair:resend_",
    "purge": "commands.messages.repair:purge_",
}
