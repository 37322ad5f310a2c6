"""Have uv use the indexes, proxy and certificates that the user has set for pip."""

import configparser
import os
import sys
from contextlib import suppress
from pathlib import Path

import platformdirs

from workspace_tool.change.testing.ecosystems.base import Site
from workspace_tool.change.testing.outcomes import read_lines

_PIP_TO_UV = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
}


def index_variables(site: Site) -> dict[str, str]:
    """Give uv the user's pip settings, or it would look for private packages on the public index.

    A user who has set up uv's own indexes has already said what uv should use.
    """
    env = site.shell.env
    home = Path(env.get("HOME") or Path.home())
    config = Path(env.get("XDG_CONFIG_HOME") or env.get("APPDATA") or home / ".config")
    uv_variables = {"UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_CONFIG_FILE"}
    if not uv_variables.isdisjoint(env) or "index" in "".join(read_lines(config / "uv/uv.toml")):
        return {}
    name = "pip.ini" if sys.platform == "win32" else "pip.conf"
    folders = [platformdirs.site_config_path("pip", False), Path("/etc"), home / ".pip"]
    folders += [home / "Library/Application Support/pip", config / "pip"]
    files = [*(str(folder / name) for folder in folders), env.get("PIP_CONFIG_FILE", "")]
    parser = configparser.RawConfigParser(strict=False)
    with suppress(configparser.Error, UnicodeError):  # pip itself would refuse such a file.
        parser.read([] if files[-1] == os.devnull else files, encoding="utf-8-sig")
    settings = {
        key.replace("_", "-"): value
        for section in ("global", "install")
        if parser.has_section(section)
        for key, value in parser.items(section)
    }
    found = {}
    for key, variable in _PIP_TO_UV.items():
        value = env.get(f"PIP_{key.upper().replace('-', '_')}") or settings.get(key)
        if value and variable not in env:
            found[variable] = ("," if key == "find-links" else " ").join(value.split())
    # pip reads every index. uv would stop at the first that has any version of a package.
    if "UV_EXTRA_INDEX_URL" in found and "UV_INDEX_STRATEGY" not in env:
        found["UV_INDEX_STRATEGY"] = "unsafe-first-match"
    return found
