"""Remember which mail the hooks have announced to a session."""

import os

from workspace_tool.waking.turns import session_file_name
from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.repo.paths import RepoPaths

_MAX_SESSIONS = 100
_MAX_BYTES = 64 * 2**20


class AnnouncedMail:
    """A cache of the mail announced to one session. If it is lost, mail is announced again."""

    def __init__(self, locations: list[RepoPaths], session_id: str) -> None:
        self._name = session_file_name(session_id)
        self._locations = locations

    def names(self) -> set[str]:
        """Return the file names of the announced packages."""
        names: set[str] = set()
        for location in self._locations:
            try:
                data = read_file(os.path.join(location.local, "told", self._name), _MAX_BYTES)
                names.update(os.fsdecode(data).split("/"))
            except OSError:
                continue
        return names

    def save(self, names: set[str]) -> None:
        """Save the names in the first writable checkout."""
        # Loaded late, because most prompts have no new mail.
        from wsctl_manifests.base import atomic

        if names == self.names():
            return
        for location in self._locations:
            try:
                atomic.make_ignored_folder(location.local)
                folder = os.path.join(location.local, "told")
                atomic.make_folders(location.local, folder, private=True)
                data = os.fsencode("/".join(names))
                atomic.replace_file(os.path.join(folder, self._name), data, private=True)
            except OSError:
                continue
            return

    def forget_old_sessions(self) -> None:
        """Delete all but the most recent sessions' cache files."""
        for location in self._locations:
            try:
                with os.scandir(os.path.join(location.local, "told")) as entries:
                    oldest_first = sorted(entries, key=lambda entry: entry.stat().st_mtime)
                for entry in oldest_first[:-_MAX_SESSIONS]:
                    os.unlink(entry.path)
            except OSError:
                continue
