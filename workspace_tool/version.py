"""The version, in a module that costs nothing to import."""

VERSION = "2.0.0"
