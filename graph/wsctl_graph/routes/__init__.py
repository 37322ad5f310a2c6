"""The graph of routes, which answers whether one repo may send to another."""
