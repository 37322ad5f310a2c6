"""The owner's commands for many repos: `exec`, `dispatch`, `setup` and `clone`."""
