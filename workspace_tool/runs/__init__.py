"""Child processes: run them in parallel, end them, and keep the history of dispatch runs."""
