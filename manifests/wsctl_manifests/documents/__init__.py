"""JSON and TOML files that people type: read tolerantly, edited minimally."""
