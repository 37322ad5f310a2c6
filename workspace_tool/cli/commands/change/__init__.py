"""`wsctl change`."""

COMMANDS = {
    "start": "commands.change.branches:start",
    "status": "commands.change.status:status",
    "fix": "commands.change.fix:fix",
    "accept": "commands.change.status:accept_",
    "plan": "commands.change.plan:plan",
    "finish": "commands.change.branches:finish",
}
