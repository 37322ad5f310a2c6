"""The parts of the Python ecosystem."""
