"""Versions and ranges across repos: `change plan` and `deps outdated`."""
