"""What package files say, each read by the rules of its own ecosystem."""

PACKAGE_FILES = {
    "pyproject.toml": "python",
    "package.json": "npm",
    "Cargo.toml": "cargo",
    "go.mod": "go",
    "go.work": "go",
}
"""The module that reads each file. It has `read(path) -> Package`, and raises `Unreadable`."""
