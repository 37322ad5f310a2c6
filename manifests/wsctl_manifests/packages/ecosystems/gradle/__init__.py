"""Gradle. Its files are programs, so only literals are read. A name is `group:artifact`."""
