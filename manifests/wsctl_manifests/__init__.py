"""One repo on disk: its manifest, config and identity, and safe reads and writes."""
