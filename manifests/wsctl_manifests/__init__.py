"""One repo on disk: its manifest, config and package files, and safe reads and writes."""
