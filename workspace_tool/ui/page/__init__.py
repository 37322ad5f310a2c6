"""The owner's page: its data, and the one HTML file that shows it."""
