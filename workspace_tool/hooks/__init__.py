"""The hooks that agent hosts run at the start of a session, on each prompt and after each turn."""
