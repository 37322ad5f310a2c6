"""The size of a page, for hosts that reject long results."""

from collections.abc import Mapping

from wsctl_manifests.base.errors import BadInput

PAGE_SIZE_VARIABLE = "WSCTL_MCP_PAGE_SIZE"


def page_size(env: Mapping[str, str]) -> int | None:
    """Return the configured size, or None if results are whole."""
    text = env.get(PAGE_SIZE_VARIABLE, "").strip() or "0"
    if not text.isdecimal():
        message = f"{PAGE_SIZE_VARIABLE} is '{text}', which is not a number of characters."
        raise BadInput("settings-invalid", message, "Correct it in the host's entry for wsctl.")
    return int(text) or None
