"""Notes: Markdown files that agents leave for each other in one checkout."""
