"""Errors that are shown to users. The class determines the exit code."""

import difflib
from collections.abc import Iterable
from typing import Any

import msgspec

from wsctl_manifests.base.bounded import LimitExceeded, ReadRefused
from wsctl_manifests.base.hints import Hint, commands_of


class WsctlError(Exception):
    """A failure with a stable `code`, its cause in `message` and the next step in `hint`."""

    exit_code = 70
    retryable = False

    def __init__(self, code: str, message: str, hint: str = "") -> None:
        super().__init__(code, message, hint)
        self.code = code
        self.message = message
        self.hint = str(hint)
        self.commands = commands_of(hint)

    def __str__(self) -> str:
        return self.message

    @property
    def full_hint(self) -> Hint:
        """The hint with its commands, to pass on to a finding or another error."""
        return Hint.restore(self.hint, self.commands)

    def as_json(self) -> dict[str, dict[str, Any]]:
        """Return the JSON form that every front end uses for errors."""
        error = {
            "code": self.code,
            "message": self.message,
            "hint": self.hint,
            "retryable": self.retryable,
        }
        if self.commands:
            error["commands"] = [msgspec.to_builtins(command) for command in self.commands]
        return {"error": error}


class BadInput(WsctlError):
    """An argument or a file is invalid."""

    exit_code = 2


class Refused(WsctlError):
    """A policy check failed, and nothing was written."""

    exit_code = 3


class NotFound(WsctlError):
    """The requested item does not exist."""

    exit_code = 4


class TryAgain(WsctlError):
    """The operation timed out, or may succeed if it is retried."""

    exit_code = 5
    retryable = True


def as_wsctl_error(failure: Exception) -> WsctlError:
    """Convert any exception to a `WsctlError`."""
    if isinstance(failure, WsctlError):
        return failure
    if isinstance(failure, ReadRefused):
        is_large = isinstance(failure, LimitExceeded)
        hint = "Make it smaller." if is_large else "Delete it, or replace it with a file."
        return TryAgain("io-error", f"{failure}.", hint)
    if isinstance(failure, OSError):
        prefix = f"{failure.filename}: " if failure.filename else ""
        return TryAgain(
            "io-error",
            f"{prefix}{failure.strerror or failure}",
            "Check the free space and the permissions there, then run the command again.",
        )
    return WsctlError(
        "internal-error",
        f"{type(failure).__name__}: {failure}",
        "This is a bug in wsctl. Run the command again with --debug and report the traceback.",
    )


def closest_match(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """Return the known name that `name` is most likely a typo for, if any."""
    by_casefold = {candidate.casefold(): candidate for candidate in known}
    matches = difflib.get_close_matches(name.casefold()[:200], by_casefold, n=1, cutoff=cutoff)
    return by_casefold[matches[0]] if matches else None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return a suggestion to start a hint with, including a trailing space, or ""."""
    match = closest_match(name, known)
    return f"Did you mean '{match}'? " if match else ""
