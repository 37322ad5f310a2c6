"""Findings: problems that are reported with a code and do not stop the command."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct, structs

from wsctl_manifests.base.hints import Hint, SuggestedCommand

Severity = Literal["error", "warning", "info"]


class Finding(Struct, frozen=True, omit_defaults=True):
    """A problem, its location and how to fix it. `wsctl explain CODE` has the details."""

    code: str
    severity: Severity
    repo: str | None
    message: str
    hint: str
    file: str | None = None
    line: int | None = None
    commands: tuple[SuggestedCommand, ...] = ()
    """The commands in the hint. They are taken from a `Hint`."""

    def __post_init__(self) -> None:
        if isinstance(self.hint, Hint):
            structs.force_setattr(self, "commands", self.hint.commands)
            structs.force_setattr(self, "hint", str(self.hint))

    @property
    def full_hint(self) -> Hint:
        """The hint with its commands, to pass on to another finding or an error."""
        return Hint.restore(self.hint, self.commands)

    def with_hint(self, hint: str) -> "Finding":
        """Return the same finding with another hint."""
        return Finding(
            self.code, self.severity, self.repo, self.message, hint, self.file, self.line
        )

    @property
    def place(self) -> str:
        """The location as `file:line`, or as much of it as is known."""
        return f"{self.file}:{self.line}" if self.file and self.line else self.file or ""

    def describe(self) -> str:
        """Return the message, prefixed with its location."""
        return f"{self.place}: {self.message}" if self.file else self.message


def first_error(findings: Iterable[Finding]) -> Finding | None:
    """Return the first finding whose severity is `error`, if any."""
    return next((finding for finding in findings if finding.severity == "error"), None)


class Report(Struct, kw_only=True):
    """The base class of every use case's result. Its fields are the command's JSON."""

    findings: list[Finding] = []
