"""Move packages between repos: routing, delivery, collection and recovery."""
