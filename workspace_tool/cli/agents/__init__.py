"""`wsctl agents`."""

COMMANDS = {
    "join": "agents.sessions:join_",
    "run": "agents.sessions:run",
    "leave": "agents.sessions:leave_",
    "list": "agents.sessions:list_",
    "send": "agents.direct:send",
    "reply": "agents.direct:reply",
    "notify": "agents.direct:notify",
    "policy": "agents.policy:policy",
    "set": "agents.policy:set_",
    "reset": "agents.policy:reset",
    "suspend": "agents.policy:suspend_",
    "resume": "agents.policy:resume_",
    "history": "agents.policy:history",
    "persist": "agents.persist:persist_",
}
