"""Configure agent hosts to use wsctl, check that configuration, and remove it."""
