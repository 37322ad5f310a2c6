"""One repo on disk: its identity, declarations, config, owners and git layout."""
