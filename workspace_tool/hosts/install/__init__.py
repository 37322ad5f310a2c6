"""Set up agent hosts to use wsctl, check that it works, and undo it."""
