"""Where wsctl keeps what it can work out again."""

from collections.abc import Mapping
from pathlib import Path

import platformdirs


def user_cache(env: Mapping[str, str]) -> Path:
    """Return wsctl's folder in the user's cache. It may not exist yet."""
    given = env.get("XDG_CACHE_HOME", "")
    top = Path(given) if Path(given).is_absolute() else platformdirs.user_cache_path()
    return top.resolve() / "wsctl"
