"""The audit: rules, fixes and explanations."""
