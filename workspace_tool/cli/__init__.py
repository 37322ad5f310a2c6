"""The commands: arguments in, one use case, text or JSON out."""
