"""The size of a page, for hosts that reject long results."""

from collections.abc import Mapping

from wsctl_manifests.base.errors import BadInput

PAGE_SIZE_VARIABLE = "WSCTL_MCP_PAGE_SIZE"
# Hosts reject a result above about 25,000 tokens.
DEFAULT_PAGE_SIZE = 60_000


def page_size(env: Mapping[str, str]) -> int | None:
    """Return the size in characters, or None if a size of 0 asks for whole results."""
    text = env.get(PAGE_SIZE_VARIABLE, "").strip() or str(DEFAULT_PAGE_SIZE)
    if not text.isdecimal():
        message = f"{PAGE_SIZE_VARIABLE} is '{text}', which is not a number of characters."
        raise BadInput("settings-invalid", message, "Correct it in the host's entry for wsctl.")
    return int(text) or None
