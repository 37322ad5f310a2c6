"""What changed in a repo according to git, and which consumers that reaches."""
