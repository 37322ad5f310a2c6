"""Follow a host's stream of JSON events: what to show, and whether the host can work at all."""

import json
import re
from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct

from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.runner import MAX_LINE_BYTES
from wsctl_manifests.base.text import one_line

_MAX_SUMMARY = 200
_MAX_PARAGRAPH = 2000
_LIMIT = re.compile(
    r"(status|code|error)\W+429\b|(usage|rate|spend\w*)[ _-]?(limit|cap)|quota|"
    r"too many requests|credit balance|(out of|insufficient) (credit|balance)|exhausted your",
    re.IGNORECASE,
)
_LOGIN = re.compile(
    r"(status|code|error)\W+401\b|unauthori[sz]ed|unauthenticated|api[ _-]?key|not logged in|"
    r"(log|sign) ?in again|(access|refresh) token|missing environment variable",
    re.IGNORECASE,
)


class Obstacle(Struct, frozen=True):
    """Something that stops a host in every repo, so that another run would be wasted."""

    kind: Literal["limit", "login"]
    message: str

    @property
    def cause(self) -> str:
        """The kind of obstacle, as a clause."""
        if self.kind == "limit":
            return "the host has reached a usage limit"
        return "the host could not log in"

    def describe(self) -> str:
        """Return the cause, with the host's own words."""
        return f"{self.cause}: {one_line(self.message, _MAX_SUMMARY)}"

    def as_finding(self) -> Finding:
        """Return the finding that no more runs are started."""
        action = "Wait for the limit to reset" if self.kind == "limit" else "Log in to the host"
        hint = f"No try was used. {action}, and then run the command again."
        message = f"dispatch stopped, because {self.describe()}"
        return Finding("dispatch-stopped", "error", None, message, hint)


class Said(Struct, frozen=True):
    """Text from the model. If it `is_partial`, the next event may go on in the same line."""

    text: str
    is_partial: bool = False


class Called(Struct, frozen=True):
    """The model has called a tool."""

    tool: str
    arguments: object


class Failed(Struct, frozen=True):
    """An error of the host itself. `kind` is set if the event says that it is an obstacle."""

    message: str
    kind: Literal["limit", "login"] | None = None

    @property
    def obstacle(self) -> Obstacle | None:
        """The obstacle that this error reports. Most hosts say it only in words."""
        if self.kind:
            return Obstacle(self.kind, self.message)
        if _LIMIT.search(self.message):
            return Obstacle("limit", self.message)
        return Obstacle("login", self.message) if _LOGIN.search(self.message) else None


Activity = Said | Called | Failed


class EventFormat(Struct, frozen=True):
    """How to read a host's output."""

    read_event: Callable[[dict[str, Any]], list[Activity]]
    retry_line: str | None = None
    """A pattern for the plain line that the host prints when it waits to try a request again.

    Its first group is the error.
    """


class OutputReader:
    """Summarizes one run's output. Without a format, as for a user's command, it keeps each line.

    `obstacle` is the last one that the host reported, unless the model has answered since.
    """

    def __init__(self, format: EventFormat | None) -> None:
        self._format = format
        self._partial_text = ""
        self._is_in_long_event = False
        self.obstacle: Obstacle | None = None

    def read(self, line: str) -> list[str]:
        """Return what to show for a line of output."""
        if self._format is None:
            return [line]
        if self._is_in_long_event:
            self._is_in_long_event = not line.endswith("}")
            return []
        if not line.startswith("{"):
            return self._read_plain_line(self._format, line)
        try:
            activities = self._format.read_event(json.loads(line))
            return [text for activity in activities for text in self._describe(activity)]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            # The runner splits a long line. Such an event is a file or a tool's result.
            if len(line.encode()) > MAX_LINE_BYTES // 2:
                self._is_in_long_event = not line.endswith("}")
                return []
            return [one_line(line, _MAX_SUMMARY)]

    def _read_plain_line(self, format: EventFormat, line: str) -> list[str]:
        retry = re.search(format.retry_line, line) if format.retry_line else None
        if retry:
            return self._describe(Failed(retry[1]))
        # An indented line belongs to a stack trace.
        return [] if line[:1].isspace() or line == "}" else [one_line(line, _MAX_SUMMARY)]

    def _describe(self, activity: Activity) -> list[str]:
        text, self._partial_text = self._partial_text, ""
        summary = []
        if isinstance(activity, Failed):
            self.obstacle = activity.obstacle or self.obstacle
            summary = [f"error: {activity.message}"]
        elif isinstance(activity, Called):
            self.obstacle = None
            summary = [f"{activity.tool} {json.dumps(activity.arguments, ensure_ascii=False)}"]
        else:
            text += activity.text
            if activity.text:
                self.obstacle = None
            if activity.is_partial and len(text) < _MAX_PARAGRAPH:
                text, _, self._partial_text = text.rpartition("\n")
        paragraphs = [line[:_MAX_PARAGRAPH] for line in text.splitlines()]
        return paragraphs + [one_line(line, _MAX_SUMMARY) for line in summary]
