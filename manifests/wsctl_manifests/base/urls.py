"""Remove passwords and tokens from URLs, so that no output can hold them."""

import re

_SSH_SCHEMES = ("ssh", "git+ssh", "ssh+git")
# What looks like `host:text/` has no valid port, so it is a password that has a slash in it.
_PASSWORD_WITH_SLASH = r"[^\s/@\[:]*+:(?!\d*+/)[^\s/@]*+/[^\s@]*+@"
_USER_AND_PASSWORD = re.compile(
    rf"(?<![\w+])([\w+]++)://(?!/)({_PASSWORD_WITH_SLASH}|(?:[^\s/@]*+@)++)"
)
# With no scheme, only a host's name tells a password from `npm:lib@1` or `image:1@sha256:0`.
_PASSWORD_WITH_NO_SCHEME = re.compile(
    r"(?<![\w.%-])([\w.%-]++):[^\s/@:]++@(?=[A-Za-z][\w-]*+(?:\.[\w-]++)++[:/])"
)
_QUERY = re.compile(r"""\?(?=[\w.%-]++=)([^\s#"']*+)""")
_HARMLESS_PARAMETERS = ("ref", "rev", "tag", "branch", "version", "depth", "subdirectory", "path")


def without_credentials(text: str) -> str:
    """Return a text whose URLs have no password, and no query except one that names a version.

    Only SSH keeps its user, because elsewhere the user can be a token.
    """
    if "@" in text and ":" in text:
        text = _USER_AND_PASSWORD.sub(_scheme_and_ssh_user, text)
        text = _PASSWORD_WITH_NO_SCHEME.sub(r"\1@", text)
    if "?" in text:
        text = _QUERY.sub(_harmless_query, text)
    return text


def excerpt(text: str, length: int = 60) -> str:
    """Return the start of a file's text for a message. Cutting first could hide a password."""
    return without_credentials(text)[:length]


def _scheme_and_ssh_user(match: re.Match[str]) -> str:
    scheme, user = match[1], match[2].removesuffix("@").partition(":")[0]
    return f"{scheme}://{user}@" if user and scheme.lower() in _SSH_SCHEMES else f"{scheme}://"


def _harmless_query(match: re.Match[str]) -> str:
    kept = [part for part in match[1].split("&") if part.partition("=")[0] in _HARMLESS_PARAMETERS]
    return "?" + "&".join(kept) if kept else ""
