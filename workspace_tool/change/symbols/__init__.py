"""The symbols that a change touches, and the lines of other repos that use them.

A language's reader turns one file into an `Outline`. A `Project` holds the outlines of one repo,
and a `Resolver` follows names through a consumer and one side of a library. `compare` and `uses`
ask the same questions of both sides. Nothing is built or run.
"""
