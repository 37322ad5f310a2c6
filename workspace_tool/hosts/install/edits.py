"""Add and remove entries, so that removing all of them restores each file."""

import copy
import os
from collections.abc import Sequence
from contextlib import suppress

from workspace_tool.hosts.entries.host_files import InstallTarget
from workspace_tool.hosts.install.backups import Backup, Backups
from workspace_tool.hosts.install.placements import Placement
from wsctl_manifests.base.errors import Refused
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.documents.changes import Changes, FileChange
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.repo.paths import is_within, self_and_parents


class Edits:
    """The planned edits for one target. `known` has every entry that may share a file."""

    def __init__(self, base: str, known: Sequence[Placement]) -> None:
        self._changes = Changes(base)
        self._known: dict[str, list[Placement]] = {}
        for placement in known:
            self._known.setdefault(placement.path, []).append(placement)
        self._added: dict[str, tuple[InstallTarget, Backup | None]] = {}
        self._restored: dict[str, tuple[InstallTarget, Backup | None]] = {}
        self._unused: dict[str, InstallTarget] = {}

    def editor(self, placement: Placement) -> Editor:
        """Return an entry's file, with the edits that are planned so far."""
        return self._changes.edit(placement.path)

    def add(self, placement: Placement) -> list[Finding]:
        """Plan to add an entry."""
        editor, target = self._changes.edit(placement.path), placement.target
        is_first = editor.path in self._added or not self._has_entry(editor)
        findings = placement.entry.add(editor, target)
        _require_inside_repo(editor, target)
        if is_first and editor.text != editor.original:
            self._added[editor.path] = target, self._make_backup(editor, target)
        return findings

    def remove(self, placement: Placement) -> None:
        """Plan to remove an entry, unless something else still needs it."""
        if placement.should_keep(self._changes):
            return
        editor, target = self._changes.edit(placement.path), placement.target
        if not placement.entry.is_installed(editor):
            if not self._has_entry(editor):  # A killed run may have left the rest of the work.
                self._unused.setdefault(editor.path, target)
            return
        placement.entry.remove(editor)
        if not self._has_entry(editor):
            backup = Backups(target).load(editor.path)
            self._restored[editor.path] = target, backup
            self._restore(editor, backup)
        _require_inside_repo(editor, target)

    def finish(self, *, dry_run: bool) -> list[FileChange]:
        """Write the files, unless this is a dry run, and return the diffs."""
        changed = self._changes.finish(dry_run=dry_run, prepare=self._save_backups)
        if not dry_run:
            self._clean_up()
        return changed

    def _save_backups(self) -> None:
        for path, (target, backup) in self._added.items():
            if backup:
                Backups(target).save(path, backup)
            else:
                Backups(target).delete(path)
        for path, (target, backup) in self._restored.items():
            if not backup and target.repo:
                with suppress(OSError):  # It tells the run after a kill to delete empty folders.
                    Backups(target).save(path, Backup(None, "", os.curdir))

    def _clean_up(self) -> None:
        """Delete the backups of files that have no entry, and the folders made for those files."""
        unused = {path: (t, Backups(t).load(path)) for path, t in self._unused.items()}
        restored = {path: found for path, found in unused.items() if found[1]} | self._restored
        for path, (target, backup) in restored.items():
            _remove_empty_folders(path, target, backup)
        for path, (target, _) in (unused | restored).items():
            Backups(target).delete(path)
        for path, (target, backup) in restored.items():  # A user's folder held its own backups.
            _remove_empty_folders(path, target, backup)

    def _in_file(self, editor: Editor) -> list[Placement]:
        return self._known.get(editor.path, [])

    def _has_entry(self, editor: Editor) -> bool:
        return any(placement.entry.is_installed(editor) for placement in self._in_file(editor))

    def _make_backup(self, editor: Editor, target: InstallTarget) -> Backup | None:
        """Return a backup, or None if the reverse edit alone would restore the file."""
        text = None if editor.before is None else editor.original
        reverted = copy.copy(editor)
        if text is None:  # A new file holds only wsctl's entries, and removing them is slow.
            reverted.text = ""
        for placement in self._in_file(editor):
            placement.entry.remove(reverted)
        folder = next(filter(os.path.isdir, self_and_parents(os.path.dirname(editor.path))))
        is_folder_safe = folder == target.folder or (
            is_within(folder, target.folder) and os.listdir(folder)
        )
        if is_folder_safe and (reverted.text or None) == text:
            return None
        return Backup(text, reverted.text, os.path.relpath(folder, target.folder))

    def _restore(self, editor: Editor, backup: Backup | None) -> None:
        text = backup.text if backup and backup.reverted == editor.text else editor.text or None
        if text is not None:
            editor.text = text
        elif not os.path.islink(editor.path):
            self._changes.delete(editor.path)
        elif ".json" in os.path.basename(editor.path):
            editor.text = "{}\n"


def _remove_empty_folders(path: str, target: InstallTarget, backup: Backup | None) -> None:
    keep = os.path.normpath(os.path.join(target.folder, backup.folder if backup else ""))
    with suppress(OSError):
        for folder in self_and_parents(os.path.dirname(path)):
            if folder == keep or not is_within(folder, keep):
                break
            with suppress(FileNotFoundError):
                os.rmdir(folder)


def _require_inside_repo(editor: Editor, target: InstallTarget) -> None:
    real = os.path.realpath(editor.path)
    if target.repo and editor.text != editor.original and not is_within(real, target.folder):
        raise Refused(
            "link-outside-repo",
            f"{editor.path} resolves to {real}, which is outside the repo. Nothing was written.",
            "Replace the link with a copy, or edit that file by hand.",
        )
