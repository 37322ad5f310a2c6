"""One file for each host in `core/known_hosts.py`. It is named after the host, and sets `HOST`."""

import importlib

from workspace_tool.hosts.host import Host


def load_host(name: str) -> Host:
    """Return a known host, without loading the others."""
    host: Host = importlib.import_module(f"{__name__}.{name.replace('-', '_')}").HOST
    return host
