"""Inside a workspace: agents, policy, channels, goals and live delivery."""
