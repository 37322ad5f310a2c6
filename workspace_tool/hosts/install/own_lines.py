"""Tell the lines that `install` wrote in a repo's files from the lines that the user wrote.

An entry is wsctl's only while it is exactly what some release writes. Once the user has edited it,
all of it is theirs. `uninstall` is less strict, because there the user asks for the entry to go.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from workspace_tool.hosts.entries import host_files, toml_tables
from workspace_tool.hosts.entries.agents_md import AgentsBlock
from workspace_tool.hosts.entries.approvals import ApprovalLists
from workspace_tool.hosts.entries.hook_entries import HookEntries
from workspace_tool.hosts.entries.host_files import InstallTarget, exact_keys
from workspace_tool.hosts.entries.mcp_entry import NAME, ServerEntry
from workspace_tool.hosts.entries.released import without_retired
from workspace_tool.hosts.entries.text_entries import OwnedFile
from workspace_tool.hosts.host import Host
from workspace_tool.hosts.registry import HOSTS
from wsctl_manifests.base.errors import WsctlError
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.documents.errors import Keys

_Entry = ServerEntry | HookEntries | ApprovalLists | AgentsBlock | OwnedFile

_ANY_REPO = InstallTarget(repo=None, folder="", root="", env={})


def shared_files() -> list[str]:
    """Return the path, from a repo's folder, of each file that `install` writes or adds to."""
    return list(_entries_by_file())


def users_content(name: str, content: bytes) -> bytes:
    """Return what the shared file `name` would hold if wsctl had never been installed.

    The result is empty if nothing in it is the user's. A file that cannot be parsed is all theirs.
    """
    try:
        editor = Editor(name, content)
        for entry in _entries_by_file()[name]:
            _remove_own(entry, editor)
    except WsctlError:
        return content
    return editor.after if editor.text.strip() else b""


@cache
def _entries_by_file() -> dict[str, list[_Entry]]:
    entries: dict[str, list[_Entry]] = {}
    for host in HOSTS.values():
        for name, entry in _entries_in_repo(host):
            if entry not in entries.setdefault(name, []):
                entries[name].append(entry)
    # Edits are undone last first, so that the punctuation between entries comes out as it was.
    return {name: found[::-1] for name, found in entries.items()}


def _entries_in_repo(host: Host) -> Iterator[tuple[str, _Entry]]:
    if host.is_per_user:
        return
    for name in host.server.files:
        yield name, host.server
    personal = (host.wake, host.allow) if host.private_file else ()
    for entry in (host.context_entry, host.skill, *personal):
        if isinstance(entry, _Entry):
            yield Path(entry.path(_ANY_REPO)).as_posix(), entry


def _remove_own(entry: _Entry, editor: Editor) -> None:
    if isinstance(entry, OwnedFile | AgentsBlock):
        entry.remove(editor)
    elif isinstance(entry, ServerEntry):
        _remove_server(entry, editor)
    elif isinstance(entry, HookEntries):
        for event in reversed(list(entry.events)):
            _remove_items(editor, ("hooks", event), [entry.group(event)])
    else:
        for keys, values in entry.lists.items():
            _remove_items(editor, keys, values)


def _remove_server(server: ServerEntry, editor: Editor) -> None:
    tables = [tuple(table.split(".")) for table in server.tables]
    if server.may_be_flat:
        tables.append(())
    for table in tables:
        found = _value_at(editor, (*table, NAME))
        if not isinstance(found, dict) or without_retired(found) != without_retired(server.entry):
            _remove_if_empty(editor, table)
        elif editor.path.endswith(".toml"):
            before = editor.text
            toml_tables.remove_table(editor, table[0], NAME)
            if editor.text.count("#") != before.count("#"):  # The user commented on the entry.
                editor.text = before
        else:
            host_files.remove_and_prune(editor, (*table, NAME))
    host_files.clear_if_blank(editor, server.blank)


def _remove_items(editor: Editor, keys: Keys, own: list[Any]) -> None:
    items = _value_at(editor, keys)
    for index in reversed(range(len(items) if isinstance(items, list) else 0)):
        if items[index] in own:
            host_files.remove_and_prune(editor, (*keys, index))
    _remove_if_empty(editor, keys)


def _remove_if_empty(editor: Editor, keys: Keys) -> None:
    """Remove an empty container, which cannot be told from one that wsctl's entry has left."""
    for length in range(len(keys), 0, -1):
        if _value_at(editor, keys[:length]) in ({}, []):
            with suppress(WsctlError):  # It holds a comment.
                host_files.remove_and_prune(editor, keys[:length])
    host_files.clear_if_blank(editor, {})


def _value_at(editor: Editor, keys: Keys) -> Any:
    return editor.get(exact_keys(*keys)) if editor.text.strip() else None
