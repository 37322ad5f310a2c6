"""Errors, findings, durable writes, locks and text sanitizing."""
