"""Compare git URLs in any spelling, and read the remotes of a checkout."""

import re
from contextlib import suppress
from typing import NamedTuple

from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.documents.git_config import parse_git_config
from wsctl_manifests.documents.source import read_source
from wsctl_manifests.repo.git_layout import config_file

_URL = re.compile(r"(?:[\w+.-]++://(?:[^/@]*+@)?|[^/@:]++@)?([^/:]*+)(?::\d++(?=/))?[:/]?(.*)")
# Each of these differs between the HTTPS and SSH addresses of one repo.
_HOST_PREFIX = re.compile(r"^(?:www|ssh|altssh|codeload)\.")
_PATH_PARTS = re.compile(r"^(?:v3|scm)/(?=.+/)|(?<=/)_git/")


class Remote(NamedTuple):
    """A repo's address. `host` is empty for a local path, or if any host will do."""

    host: str
    path: str

    @property
    def owner(self) -> str:
        """The user, organization or top group."""
        return self.path.partition("/")[0]

    @property
    def name(self) -> str:
        """The last part of the path."""
        return self.path.rpartition("/")[2]

    def is_on(self, host: str) -> bool:
        """Return whether the hosts can be the same. SSH aliases look like `github.com-work`."""
        short, long = sorted((self.host, host), key=len)
        is_alias = "." not in short or "." not in long or long.startswith(f"{short}-")
        return short == long or is_alias


def parse_url(url: str) -> tuple[Remote, str]:
    """Return the repo that a URL names, and the subfolder after any `//`."""
    address = re.split(r"[?#\n]", url.strip().removeprefix("git::"))[0].replace("\\", "/")
    match = _URL.match(address)
    assert match
    path, _, subfolder = match[2].lstrip("/").partition("//")
    path = re.sub(r"\.git(?=/|$)", "", path.lower().partition("@")[0]).strip("/")
    return Remote(_HOST_PREFIX.sub("", match[1].lower()), _PATH_PARTS.sub("", path)), subfolder


def remote_urls(checkout: str) -> list[str]:
    """Return the URL of each remote of the checkout at a folder, that of `origin` first."""
    with suppress(FileNotFoundError, ParseError):
        settings = parse_git_config(read_source(config_file(checkout)))
        urls = [found for found in settings if (found.section, found.key) == ("remote", "url")]
        return [found.value for found in sorted(urls, key=lambda found: found.name != "origin")]
    return []
