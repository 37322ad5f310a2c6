"""What commands report about symbols. Importing this loads no parser."""

from typing import Literal

from msgspec import Struct

Kind = Literal["removed", "signature", "body", "added"]
Bump = Literal["patch", "minor", "major"]
Reach = Literal["uses-removed", "uses-changed", "unknown", "no-use-found"]

KINDS: tuple[Kind, ...] = ("removed", "signature", "body", "added")
REACHES: tuple[Reach, ...] = ("uses-removed", "uses-changed", "unknown", "no-use-found")
"""From the most pressing to the least."""


class ChangedSymbol(Struct, frozen=True):
    """A symbol that differs from the base. The place of a removed one is where it was."""

    name: str
    kind: Kind
    file: str
    line: int


class Use(Struct, frozen=True):
    """A line of a consumer that refers to a changed symbol."""

    file: str
    line: int
    symbol: str
    kind: Kind
