"""`wsctl agents`."""

COMMANDS = {
    "join": "commands.agents.sessions:join_",
    "run": "commands.agents.sessions:run",
    "leave": "commands.agents.sessions:leave_",
    "list": "commands.agents.sessions:list_",
    "send": "commands.agents.direct:send_",
    "reply": "commands.agents.direct:reply_",
    "notify": "commands.agents.direct:notify_",
    "policy": "commands.agents.policy:policy",
    "set": "commands.agents.policy:set_",
    "reset": "commands.agents.policy:reset",
    "suspend": "commands.agents.policy:suspend_",
    "resume": "commands.agents.policy:resume_",
    "history": "commands.agents.policy:history",
    "persist": "commands.agents.policy:persist_",
}
