"""Agents that work together in one workspace: sessions, chat, goals and notes."""
