"""Commands that act on many checkouts at once: `exec`, `repos --save` and `clone`."""
