"""A finding: a named, coded observation that does not stop the work."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

Severity = Literal["error", "warning", "info"]


class Finding(Struct, frozen=True, omit_defaults=True):
    """What is wrong, where, and what would mend it. `wsctl explain CODE` says more."""

    code: str
    severity: Severity
    repo: str | None
    message: str
    hint: str
    file: str | None = None
    line: int | None = None

    @property
    def place(self) -> str:
        """`file:line`, as far as they are known."""
        return f"{self.file}:{self.line}" if self.file and self.line else self.file or ""

    def describe(self) -> str:
        """The message with its place in front."""
        return f"{self.place}: {self.message}" if self.file else self.message


def first_error(findings: Iterable[Finding]) -> Finding | None:
    """The first finding that is more than a warning."""
    return next((finding for finding in findings if finding.severity == "error"), None)


class Report(Struct, kw_only=True):
    """What every use case returns. Its fields are the command's JSON."""

    findings: list[Finding] = []
