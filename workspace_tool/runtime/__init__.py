"""The workspace runtime: agents, policy, channels, goals and direct messages."""
