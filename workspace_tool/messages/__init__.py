"""Durable requests between repos."""
