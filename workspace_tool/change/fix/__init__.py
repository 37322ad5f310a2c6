"""`wsctl change fix`: have agents fix the dependants that a change breaks, and test their work.

`run` is the use case. It makes a plan of `steps`, sends each repo one of the `notices`, starts an
agent with a `prompt`, and keeps the agent's work in a `worktree` until its tests pass.
"""
