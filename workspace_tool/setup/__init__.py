"""Adopt folders as repos, declare their peers and dependencies, and clone a tree."""
