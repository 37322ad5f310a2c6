"""The context of a command: root, settings, acting repo, clock, and the scan."""
