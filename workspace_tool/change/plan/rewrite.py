"""Replace one range in a package file, and leave every other byte as it is."""

import re
from collections.abc import Iterable
from pathlib import Path

from workspace_tool.change.plan.results import Edit
from wsctl_manifests.base.text import decode, encode_like
from wsctl_manifests.documents.document import read_bytes
from wsctl_manifests.packages.ecosystems.python.pip import is_compiled

EDITABLE = ("python", "npm", "cargo")
"""The ecosystems whose files `--apply` edits."""

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n|$)")
_QUOTED = (".toml", ".py", ".json")


class PackageText:
    """The lines of one file. Raise `OSError`, `ParseError` or `UnicodeError` if it has none."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.original = read_bytes(path)
        # A comment in a requirements file can be in any 8-bit encoding.
        self._lines = _LINE.findall(decode(self.original, "surrogateescape"))

    @property
    def is_lock_file(self) -> bool:
        """Whether it is a requirements file that a tool wrote, or that has hashes."""
        text = "".join(self._lines) if self.path.endswith(".txt") else ""
        return is_compiled(text) or "--hash=" in text

    def has(self, edit: Edit) -> bool:
        """Return whether the old range is spelled out on the edit's line."""
        return bool(self._find(edit))

    def with_edits(self, edits: Iterable[Edit]) -> bytes:
        """Return the content with the new ranges. `has` must be true of each edit."""
        lines = list(self._lines)
        spans = {(edit.line or 0, *span): edit.to for edit in edits for span in self._find(edit)}
        for (number, start, end), new in sorted(spans.items(), reverse=True):
            line = lines[number - 1]
            is_bare_yaml = self.path.endswith((".yaml", ".yml")) and line[:start].endswith(": ")
            if is_bare_yaml and new and not re.match(r"[\^~w]|\d+\.\d+\.", new):
                new = f"'{new}'"  # YAML would read `>=2` as a block, and `2.10` as a number.
            lines[number - 1] = line[:start] + (new or "") + line[end:]
        return encode_like(self.original, "".join(lines), "surrogateescape")

    def _find(self, edit: Edit) -> list[tuple[int, int]]:
        if edit.line is None or edit.line > len(self._lines):
            return []
        line = self._lines[edit.line - 1]
        is_quoted = self.path.lower().endswith(_QUOTED) or Path(self.path).name.lower() == "pipfile"
        code = line if is_quoted else re.split(r"(?:^|\s)#", line)[0]
        for patterns in _patterns(edit, is_quoted=is_quoted):
            spans = [each.span("range") for each in re.finditer(patterns, code, re.IGNORECASE)]
            if spans:
                return spans
        return []


def _patterns(edit: Edit, *, is_quoted: bool) -> list[str]:
    """Return the ways in which a range can be written, the most specific first."""
    old = rf"(?P<range>{re.escape(edit.from_)})"
    if edit.ecosystem == "npm":
        name = re.escape(edit.package)
        keyed = rf"""(?<![\w@/.-]){name}["']?\s*+:\s*+(?P<quote>["']?)"""
        return [rf"""(?:{keyed}|(?:npm|workspace):{name}@)\s*+{old}(?=\s*+(?:["',}}]|$))"""]
    name = r"[-_.]+".join(map(re.escape, re.split(r"[-_.]+", edit.package)))
    key = rf"""(?<![\w.-]){name}["']?"""
    value = rf"""\s*+=\s*+["']\s*+{old}\s*+["']"""
    in_table = [
        rf"""{key}(?:\.version|\s*+=\s*+\[?\s*+\{{[^}}]*?\bversion)?{value}""",
        rf"""(?<![\w-])version{value}""",  # Under a header, or for a crate that is renamed.
    ]
    if edit.ecosystem == "cargo":
        return in_table
    gap = r"\s*+\(?\s*+" if edit.from_ else ""
    specifier = rf"{name}(?:\s*+\[[^]]*+\])?{gap}{old}"
    if is_quoted:
        return [rf"""["']\s*+{specifier}(?=\s*+\)?\s*+(?:;|["'](?!\s*+[:=])))""", *in_table]
    return [rf"""(?:^|[-=:;])\s*+(?<![\w.]-)["']?{specifier}(?=\s*+\)?\s*+(?:[;"'\\]|--|$))"""]
