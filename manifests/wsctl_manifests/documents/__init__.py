"""Hand-written JSON and TOML files: tolerant reading and minimal editing."""
