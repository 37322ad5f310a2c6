"""Reach a repo on another machine through the user's `ssh`. `remote_server` is the far end."""
