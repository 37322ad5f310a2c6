"""Use cases for agents and their sessions: join, run, leave, list and policy."""
