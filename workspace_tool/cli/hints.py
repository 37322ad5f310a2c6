"""Make the commands in a hint work from the current folder, when wsctl was run with `-C`."""

import re

from wsctl_manifests.base.shell import quote

# A command is left as it is if the folder makes no difference to it, or if the hint says where to
# run it: with its own -C, or with the words that follow it.
_COMMAND_START = re.compile(
    r"`wsctl (?!-C |explain\b|schema\b)(?=[^`]*(?<!--help)`(?! (there|where|in)\b))"
)


def with_folder(hint: str, folder: str) -> str:
    """Add `-C FOLDER` to each wsctl command between backticks that is meant for that folder."""
    return _COMMAND_START.sub(lambda _: f"`wsctl -C {quote(folder)} ", hint)
