"""Format and parse timestamps and durations."""

from datetime import UTC, datetime

_UNITS = (("d", 86400), ("h", 3600), ("min", 60))


def format_timestamp(moment: datetime) -> str:
    """Format a time in UTC, such as `2026-03-01T14:15:00Z`."""
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def parse_timestamp(text: object) -> datetime | None:
    """Parse an ISO 8601 time, or return None. A time without a zone is taken as UTC."""
    try:
        moment = datetime.fromisoformat(str(text).strip())
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def age(seconds: float) -> str:
    """Format a duration, such as `40 s`, `3 h` or `12 d`."""
    unit, size = next((unit for unit in _UNITS if seconds >= unit[1]), ("s", 1))
    return f"{int(max(seconds, 0) // size)} {unit}"
