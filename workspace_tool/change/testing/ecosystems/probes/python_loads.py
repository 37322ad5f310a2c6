"""Record where each Python process of a test run got the linked modules from.

This is copied into the dependant's environment, and a `.pth` file imports it. It runs on whatever
Python the dependant uses, so it keeps to old syntax and imports nothing that is not loaded anyway.
"""

import atexit
import os
import sys

_FILE = os.environ.get("WSCTL_PROBE_LOADS", "")
_MODULES = os.environ.get("WSCTL_PROBE_MODULES", "").split()
_OTHER_ENVIRONMENTS = ("tox", "nox")


def _record() -> None:
    # What these tools load is for their own use. They run the tests in another environment.
    if any(name in sys.modules and name not in _MODULES for name in _OTHER_ENVIRONMENTS):
        return
    try:
        with open(_FILE, "a", encoding="utf-8", errors="replace") as file:
            for name in _MODULES:
                path = getattr(sys.modules.get(name), "__file__", None)
                if isinstance(path, str):
                    file.write(name + " " + os.path.realpath(path) + "\n")
    except OSError:
        pass  # A test's child may run as another user. Its output must stay as it is.


if _FILE:
    atexit.register(_record)
