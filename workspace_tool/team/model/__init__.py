"""The runtime's data types and rules. Nothing here uses the store."""
