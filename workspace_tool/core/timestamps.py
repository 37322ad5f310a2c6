"""Times as they are stored, and as people read them."""

from datetime import UTC, datetime

_UNITS = (("d", 86400), ("h", 3600), ("min", 60))


def format_timestamp(moment: datetime) -> str:
    """`2026-03-01T14:15:00Z`."""
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def parse_timestamp(text: object) -> datetime | None:
    """An ISO 8601 time in UTC, or None. One without a zone is taken as UTC."""
    try:
        moment = datetime.fromisoformat(str(text).strip())
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def age(seconds: float) -> str:
    """`40 s`, `3 h`, `12 d`."""
    unit, size = next((unit for unit in _UNITS if seconds >= unit[1]), ("s", 1))
    return f"{int(max(seconds, 0) // size)} {unit}"
