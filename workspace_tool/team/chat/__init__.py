"""Use cases for channels: post, read and log."""
