"""The copy of a repo's mail in its git folder, and how the two are kept in agreement."""
