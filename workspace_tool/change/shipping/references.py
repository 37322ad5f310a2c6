"""Find the paths that a file names, such as those that it imports, embeds or links to."""

import posixpath
import re
from collections.abc import Iterator

SOURCE_ENDINGS = (
    *(".py", ".pyx", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue"),
    *(".svelte", ".css", ".scss", ".rs", ".go", ".java", ".kt", ".rb", ".php", ".cs"),
    *(".c", ".cc", ".cpp", ".h", ".gyp", ".proto"),
)

_QUOTED = re.compile(r"""["'`]((?:\$\{\w++\})?[\w@.*/-]{1,200}+)(?=["'`$])""")
# `join(__dirname, "..", "docs")` and `parent / "docs"` name a path in pieces.
_NEXT_PIECE = re.compile(r"""(?<=\.\.)["'] *+, *+["']""")
_FIRST_PIECE = re.compile(r"""(?:__dirname, *+|parent */ *+|\.join\()(["'])""")
_GO_EMBED = re.compile(r"^//go:embed (.*)", re.MULTILINE)
_PYTHON_IMPORT = re.compile(r"^[ \t]*+(?:from|import) (\w++)", re.MULTILINE)


def named_paths(path: str, text: str) -> Iterator[str]:
    """Yield what looks like a relative path or pattern in a file. Most name nothing."""
    text = _FIRST_PIECE.sub(r"\1./", _NEXT_PIECE.sub("/", text))
    for literal in _QUOTED.findall(text):
        if "/" in literal or "." in literal:
            yield literal.rpartition("}")[2].lstrip("/")
    if path.endswith(".go"):
        for patterns in _GO_EMBED.findall(text):
            yield from (word.strip('"`').removeprefix("all:") for word in patterns.split())
    elif path.endswith(".py"):
        yield from _PYTHON_IMPORT.findall(text)


def resolve(folder: str, relative: str) -> str:
    """Return a path from the top of the repo, for which the top itself is ""."""
    path = posixpath.normpath(posixpath.join(folder, relative))
    return "" if path == "." else path


def folders_above(path: str) -> Iterator[str]:
    """Yield each folder that holds a path, nearest first. The last is ""."""
    while path:
        path = path.rpartition("/")[0]
        yield path
