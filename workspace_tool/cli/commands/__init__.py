"""The commands, one module or package for each command or group."""
