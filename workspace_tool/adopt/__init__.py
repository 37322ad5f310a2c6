"""Turning ordinary folders into repos, and declaring their peers."""
