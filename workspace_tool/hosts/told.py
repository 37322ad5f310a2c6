"""What each session has been told, so that it is told once. Standard library only."""

import os
import zlib

from wsctl_manifests.places import Places

_SESSIONS_KEPT = 100


class Told:
    """A memo. Losing it only means that the session is told again."""

    def __init__(self, homes: list[Places], session_id: str) -> None:
        plain = "".join(c for c in session_id if c.isascii() and c.isalnum())[:40]
        self._name = f"{plain}-{zlib.crc32(session_id.encode(errors='replace')):08x}"
        self._homes = homes

    def names(self) -> set[str]:
        """The file names of the packages that the session knows of."""
        names: set[str] = set()
        for home in self._homes:
            try:
                with open(os.path.join(home.local, "told", self._name), "rb") as file:
                    names.update(os.fsdecode(file.read()).split("/"))
            except OSError:
                continue
        return names

    def save(self, names: set[str]) -> None:
        """Keep the names in the first checkout that we may write to."""
        from wsctl_manifests.base import durable

        for home in self._homes if names else ():
            try:
                durable.make_ignored_folder(home.local)
                durable.make_folders(home.local, folder := os.path.join(home.local, "told"))
                durable.replace_file(os.path.join(folder, self._name), os.fsencode("/".join(names)))
            except OSError:
                continue
            return

    def forget_old_sessions(self) -> None:
        """Keep the memos of the latest sessions only."""
        for home in self._homes:
            try:
                with os.scandir(os.path.join(home.local, "told")) as memos:
                    oldest_first = sorted(memos, key=lambda memo: memo.stat().st_mtime)
                for memo in oldest_first[:-_SESSIONS_KEPT]:
                    os.unlink(memo.path)
            except OSError:
                continue
