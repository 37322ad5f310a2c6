"""The errors that users are meant to see. The class decides the exit code."""

from collections.abc import Iterable


class WsctlError(Exception):
    """A failure with a stable `code`, its cause in `message` and the next step in `hint`."""

    exit_code = 70
    retryable = False

    def __init__(self, code: str, message: str, hint: str = "") -> None:
        super().__init__(code, message, hint)
        self.code = code
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return self.message

    def as_json(self) -> dict[str, dict[str, str | bool]]:
        """The form in which every front end reports an error."""
        return {
            "error": {
                "code": self.code,
                "message": self.message,
                "hint": self.hint,
                "retryable": self.retryable,
            }
        }


class BadInput(WsctlError):
    """An argument or a file is wrong."""

    exit_code = 2


class Refused(WsctlError):
    """A gate said no, and nothing was written."""

    exit_code = 3


class NotFound(WsctlError):
    """The thing that was named does not exist."""

    exit_code = 4


class TryAgain(WsctlError):
    """Time ran out, or the same call may work later."""

    exit_code = 5
    retryable = True


def as_wsctl_error(failure: Exception) -> WsctlError:
    """Say any failure in the terms that front ends report."""
    if isinstance(failure, WsctlError):
        return failure
    if isinstance(failure, OSError):
        place = f"{failure.filename}: " if failure.filename else ""
        return TryAgain(
            "io-error",
            f"{place}{failure.strerror or failure}",
            "Check the free space and the permissions there, then run the command again.",
        )
    return WsctlError(
        "internal-error",
        f"{type(failure).__name__}: {failure}",
        "This is a bug in wsctl. Run the command again with --debug and report the traceback.",
    )


def closest_match(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known name that `name` is most likely a slip for."""
    import difflib

    by_folded = {candidate.casefold(): candidate for candidate in known}
    matches = difflib.get_close_matches(name.casefold()[:200], by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The start of a hint, with a space after it; empty if nothing is near."""
    match = closest_match(name, known)
    return f"Did you mean '{match}'? " if match else ""
