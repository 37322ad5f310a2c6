"""The SQLite store of a workspace: its schema, and access to each table."""
