"""Hear of changes to files, with a regular tick for those that no event reports."""

import os
import threading
from collections.abc import Callable, Collection, Iterator

import watchfiles

# A process that ends or a lease that expires changes no file, and some mounts send no events.
# So everything is also read on a timer, which uses at most a twentieth of one core.
MIN_REREAD_SECONDS = 2
REREAD_TIME_RATIO = 20
_TICK_MS = 100


def watch_folders(
    folders: Collection[str],
    stop: threading.Event,
    is_relevant: Callable[[watchfiles.Change, str], bool],
) -> Iterator[set[str]]:
    """Yield several times a second the paths that changed in the folders, but not below them."""
    existing = list(filter(os.path.isdir, folders))
    try:
        if existing:
            for batch in watchfiles.watch(
                *existing,
                watch_filter=is_relevant,
                debounce=_TICK_MS,
                step=_TICK_MS // 4,
                rust_timeout=_TICK_MS,
                yield_on_timeout=True,
                stop_event=stop,
                recursive=False,
                ignore_permission_denied=True,
            ):
                yield {path for _, path in batch}
    except (OSError, RuntimeError):  # The system has run out of watches, or a folder has gone.
        pass
    while not stop.wait(_TICK_MS / 1000):
        yield set()
