"""Install or uninstall at one site: every file of the host, or none."""

import copy
import os
from contextlib import suppress

from workspace_tool.hosts.install.originals import Original, Originals
from workspace_tool.hosts.install.part import Part, Site
from workspace_tool.hosts.install.server_entry import own_entry_kept
from workspace_tool.hosts.install.table import HOSTS, Host
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.documents.changes import Changes, FileChange
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.places import is_within, upwards

Outcome = tuple[list[FileChange], list[Finding]]


def install_at(host: Host, site: Site, base: str, *, dry_run: bool) -> Outcome:
    """Add the host's parts. `base` is where the names in diffs start."""
    changes, findings = Changes(base), []
    fresh: dict[str, Original | None] = {}
    for part in host.parts:
        editor = changes.edit(part.path(site))
        was_in = part.is_in(editor)
        findings += part.add(editor, site)
        _check_stays_inside(editor, site)
        if not was_in and editor.text != editor.original:
            fresh[editor.path] = _original(part, editor, site)
    changed = changes.finish(dry_run=dry_run)
    originals = Originals(site)
    for path, original in () if dry_run else fresh.items():
        if original:
            originals.keep(path, original)
        else:
            originals.forget(path)
    return changed, findings


def uninstall_at(host: Host, site: Site, base: str, *, dry_run: bool) -> Outcome:
    """Take out the host's parts, except one that another installed host needs."""
    changes, originals = Changes(base), Originals(site)
    server_file = Editor(host.server.path(site))
    is_own = host.server.configured(server_file) is not None and not host.server.is_in(server_file)
    findings = [own_entry_kept(server_file, site)] if is_own else []
    memos: dict[str, Original | None] = {}
    for part in host.parts:
        editor = changes.edit(part.path(site))
        if part.is_in(editor) and not _is_shared(part, host, site):
            memos[editor.path] = originals.recall(editor.path)
            _revert(part, editor, memos[editor.path], changes)
            _check_stays_inside(editor, site)
    changed = changes.finish(dry_run=dry_run)
    for path, memo in () if dry_run else memos.items():
        originals.forget(path)
        _remove_empty_folders(path, site, memo)
    return changed, findings


def _original(part: Part, editor: Editor, site: Site) -> Original | None:
    """A memo, if uninstalling without one would not end where this began."""
    reverted = copy.copy(editor)
    part.remove(reverted)
    text = None if editor.before is None else editor.original
    folder = next(filter(os.path.isdir, upwards(os.path.dirname(editor.path))))
    is_folder_safe = folder == site.folder or (
        is_within(folder, site.folder) and os.listdir(folder)
    )
    if is_folder_safe and (reverted.text or None) == text:
        return None
    return Original(text, reverted.text, os.path.relpath(folder, site.folder))


def _revert(part: Part, editor: Editor, memo: Original | None, changes: Changes) -> None:
    part.remove(editor)
    text = memo.text if memo and memo.reverted == editor.text else editor.text or None
    if text is not None:
        editor.text = text
    elif not os.path.islink(editor.path):
        changes.delete(editor.path)
    elif ".json" in os.path.basename(editor.path):
        editor.text = "{}\n"


def _remove_empty_folders(path: str, site: Site, memo: Original | None) -> None:
    stays = os.path.normpath(os.path.join(site.folder, memo.folder if memo else ""))
    with suppress(OSError):
        for folder in upwards(os.path.dirname(path)):
            if folder == stays or not is_within(folder, stays):
                break
            os.rmdir(folder)


def _is_shared(part: Part, host: Host, site: Site) -> bool:
    others = [other for other in HOSTS.values() if other is not host and other.briefing == part]
    try:
        return any(o.server.configured(Editor(o.server.path(site))) is not None for o in others)
    except BadInput:
        return True


def _check_stays_inside(editor: Editor, site: Site) -> None:
    real = os.path.realpath(editor.path)
    if site.repo and editor.text != editor.original and not is_within(real, site.folder):
        raise Refused(
            "link-outside-repo",
            f"{editor.path} leads to {real}, which is outside the repo. Nothing was written.",
            "Replace the link with a copy, or edit that file by hand.",
        )
