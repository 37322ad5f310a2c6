"""A Markdown mailbox in one checkout."""
