"""The goal tables and their state machine. Everything here runs inside an open transaction."""
