"""Read-only use cases that combine several features, such as `destinations` and `status`."""
