"""The contract: a workspace's members, channels and policy in one versioned document."""
