"""Many repos: the scan, routes, the networkx graph, queries and exports."""
