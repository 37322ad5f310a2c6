"""Compare git URLs in any spelling, and read the remotes of a checkout."""

import os
import re
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from wsctl_manifests.base.git import GitError, run_git
from wsctl_manifests.base.urls import without_credentials
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.documents.git_config import Setting, parse_git_config
from wsctl_manifests.documents.source import read_source
from wsctl_manifests.repo.git_layout import config_file

_URL = re.compile(r"(?:[\w+.-]++://)?(?:([^/@:]*+)@)?([^/:]*+)(?::\d++(?=/))?[:/]?(.*)")
# Each of these differs between the HTTPS and SSH addresses of one repo.
_HOST_PREFIX = re.compile(r"^(?:www|ssh|altssh|codeload)\.")
_PATH_PARTS = re.compile(r"^(?:v3|scm)/(?=.+/)|(?<=/)_(?:git|ssh)/(?:_optimized/|_full/)?")
_ALIAS = re.compile(r"(?!(?:https?|ssh|git|file):)[\w-]{2,}+:")
_AZURE = "dev.azure.com"
_AZURE_WITHOUT_PROJECT = re.compile(r"^([^/]++)/_(?:git|ssh)/([^/]++)")

_Aliases = dict[str, str]
"""For each `insteadOf` prefix, what git puts in its place."""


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


class Addresses:
    """The addresses of checkouts and URLs, with the user's `insteadOf` aliases expanded."""

    def __init__(self) -> None:
        self._by_checkout: dict[str, list[Remote]] = {}
        self._own_aliases = cache(_read_aliases)
        self._all_aliases = cache(_ask_for_aliases)

    def of_checkout(self, checkout: str) -> list[Remote]:
        """Return every address of every remote of the checkout at a folder."""
        if checkout not in self._by_checkout:
            urls = (form for url in remote_urls(checkout) for form in self.spellings(url, checkout))
            self._by_checkout[checkout] = [parse_url(url)[0] for url in urls]
        return self._by_checkout[checkout]

    def spellings(self, url: str, checkout: str) -> list[str]:
        """Return a URL as git reads it in a checkout, and also as written if that names a host."""
        url = url.removeprefix("git::").removeprefix("git+")
        expanded = _expand(url, self._user_aliases | self._own_aliases(checkout))
        is_alias = bool(_ALIAS.match(url))
        if is_alias and expanded == url:  # An included file may define it for this folder alone.
            expanded = _expand(url, self._all_aliases(checkout))
        return [expanded] if is_alias or expanded == url else [expanded, url]

    @cached_property
    def _user_aliases(self) -> _Aliases:
        return _ask_for_aliases(Path.home().anchor)


def parse_url(url: str) -> tuple[Remote, str]:
    """Return the repo that a URL names, and the subfolder after any `//`."""
    address = without_credentials(url.strip().removeprefix("git::"))
    match = _URL.match(re.split(r"[?#\n]", address)[0].replace("\\", "/"))
    assert match
    path, _, subfolder = match[3].lstrip("/").partition("//")
    path = re.sub(r"\.git(?=/|$)", "", unquote(path.partition("@")[0]).lower()).strip("/")
    host = _HOST_PREFIX.sub("", match[2].lower())
    if host == _AZURE or host.endswith(".visualstudio.com"):
        host, path = _AZURE, _azure_path((match[1] or "").lower(), host, path)
    return Remote(host, _PATH_PARTS.sub("", path)), subfolder


def remote_urls(checkout: str) -> list[str]:
    """Return the URL of each remote of the checkout at a folder, that of `origin` first."""
    urls = [s for s in _settings(checkout) if (s.section, s.key) == ("remote", "url")]
    urls.sort(key=lambda setting: setting.name != "origin")
    return [without_credentials(setting.value) for setting in urls]


def _azure_path(user: str, host: str, path: str) -> str:
    """Return a path that starts with the organization and the project, as today's addresses do."""
    if host != _AZURE and not path.startswith("v3/"):
        organization = user if host.startswith("vs-ssh.") else host.partition(".")[0]
        path = f"{organization}/{path.removeprefix('defaultcollection/')}"
    # The project may be left out if the repo has the same name.
    return _AZURE_WITHOUT_PROJECT.sub(r"\1/\2/\2", path)


def _settings(checkout: str) -> list[Setting]:
    with suppress(FileNotFoundError, ParseError):
        return list(parse_git_config(read_source(config_file(checkout))))
    return []


def _read_aliases(checkout: str) -> _Aliases:
    return {found.value: found.name for found in _settings(checkout) if found.key == "insteadof"}


def _ask_for_aliases(folder: str) -> _Aliases:
    try:
        listed = run_git(folder, "config", "-z", "--get-regexp", r"^url\..*\.insteadof$")
    except GitError:  # That is also how git says that there is none.
        return {}
    entries = (entry.partition("\n") for entry in os.fsdecode(listed).split("\0")[:-1])
    return {
        prefix: key.removeprefix("url.").removesuffix(".insteadof") for key, _, prefix in entries
    }


def _expand(url: str, aliases: _Aliases) -> str:
    prefix = max(filter(url.startswith, aliases), key=len, default=None)
    return url if prefix is None else without_credentials(aliases[prefix] + url[len(prefix) :])
