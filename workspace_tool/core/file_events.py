"""Wait for changes in folders."""

import os
import time
from collections.abc import Iterable, Iterator

POLL_SECONDS = 0.25


def file_events(folders: Iterable[str], *, timeout: float, step_ms: int) -> Iterator[None]:
    """Yield soon after each write below the folders, and after `timeout` seconds without one.

    Some mounts send no events, so the caller must look for itself each time. A smaller `step_ms`
    reacts sooner, and uses more CPU while idle.
    """
    # Loaded late, because it takes longer to load than a short command takes to run.
    import watchfiles

    try:
        for _ in watchfiles.watch(
            *filter(os.path.isdir, set(folders)),
            watch_filter=None,
            debounce=1,
            step=step_ms,
            rust_timeout=int(timeout * 1000),
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            yield
    except (OSError, RuntimeError):  # The system has run out of watches, or a folder has gone.
        while True:
            time.sleep(POLL_SECONDS)
            yield
