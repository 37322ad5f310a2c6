"""Export the route graph or the dependency graph as text or as a picture."""
