"""What every use case shares: the context, settings, credentials and input validation."""
