"""Scan a tree for repos, resolve their routes, and model the result as a networkx graph."""
