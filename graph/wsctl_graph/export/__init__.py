"""Export the route graph as text or as a picture."""
