"""The graph of dependencies, which answers whether one repo depends on another."""
