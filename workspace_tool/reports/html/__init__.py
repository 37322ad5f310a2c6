"""The HTML export: one offline page with the graph, its findings and the waiting mail."""
