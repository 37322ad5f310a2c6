"""Errors, findings, durable writes, locks and safe text."""
