"""A route map as text and as pictures."""
