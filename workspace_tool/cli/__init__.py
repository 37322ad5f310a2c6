"""The command line: parse arguments, call one use case, and print text or JSON."""
