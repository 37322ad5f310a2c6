"""One change to a repo: what it is, which repos it affects, and what they answer."""
