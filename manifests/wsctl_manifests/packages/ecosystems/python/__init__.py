"""Python. Names compare as PEP 503 says: no letter case, and `-`, `_` and `.` alike."""
