"""The version, in a module that costs nothing to import."""

VERSION = "1.1.0"
