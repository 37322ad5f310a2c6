"""Edits to a repo's manifest, config and ignore files. Each is planned in a `Changes`."""

from collections.abc import Iterable, Mapping

from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.documents.changes import Changes
from wsctl_manifests.documents.editor import Editor, Name
from wsctl_manifests.documents.errors import Keys
from wsctl_manifests.documents.fields import normalize_key
from wsctl_manifests.repo.declarations import Declaration
from wsctl_manifests.repo.info import RepoInfo
from wsctl_manifests.repo.paths import INBOX_IGNORE_LINES, RepoPaths


def pin_id(changes: Changes, repo: RepoInfo, repo_id: str) -> None:
    """Write the id into the manifest, creating the manifest if necessary."""
    _manifest(changes, repo).set(("repository", "id"), repo_id)


def set_description(changes: Changes, repo: RepoInfo, description: str) -> None:
    """Write the description into the manifest."""
    _manifest(changes, repo).set(("repository", "description"), description)


def set_workspace(changes: Changes, repo: RepoInfo, workspace: str) -> None:
    """Write the workspace into the manifest."""
    _manifest(changes, repo).set(("repository", "workspace"), workspace)


def add_alias(changes: Changes, repo: RepoInfo, alias: str) -> None:
    """Add an alias to the manifest, unless it is already listed."""
    if all(normalize_name(alias) != normalize_name(known) for known in repo.manifest.aliases):
        editor = _manifest(changes, repo)
        editor.append(_key_variant(editor, "repository", "aliases", "alias"), alias)


def add_providers(changes: Changes, repo: RepoInfo, services: Mapping[str, str]) -> None:
    """Declare that the repo consumes a service of each provider."""
    entries = [_entry(service, provider=name) for name, service in services.items()]
    _manifest(changes, repo).extend(("consumes",), entries)


def add_consumers(changes: Changes, repo: RepoInfo, services: Mapping[str, str]) -> None:
    """Declare that the repo provides a service to each consumer."""
    entries = [_entry(service, consumer=name) for name, service in services.items()]
    _manifest(changes, repo).extend(("provides",), entries)


def add_peer(changes: Changes, repo: RepoInfo, name: str, path: str) -> None:
    """Declare a peer, in the form that the config already uses for its peers."""
    editor = changes.edit(repo.paths.config)
    peers = _key_variant(editor, "requests", "peers", "peer")
    for declared in repo.config.declarations:
        if declared.kind == "peers" and normalize_name(declared.name) == normalize_name(name):
            if declared.field and isinstance(declared.field.keys[-1], str) and declared.field.value:
                return repoint(changes, declared, path)
            remove_declaration(changes, declared)
    listed = editor.get(peers)
    if listed and not isinstance(listed, dict):
        return editor.append(peers, {"id": name, "path": path})
    return editor.set((*peers, Name(name)), path)


def repoint(changes: Changes, declaration: Declaration, path: str) -> None:
    """Change the path of a declared peer or hub."""
    if declaration.field and declaration.path != path:
        # In a list of peers, a value without a slash would be read as an id.
        looks_like_id = not declaration.name and "/" not in path and not path.startswith(".")
        editor = changes.edit(declaration.field.document.path)
        editor.set(declaration.field.keys, f"./{path}" if looks_like_id else path)


def rename_declared(changes: Changes, declaration: Declaration, name: str) -> None:
    """Change the name in a `consumes` or `provides` entry."""
    if declaration.field:
        changes.edit(declaration.field.document.path).set(declaration.field.keys, name)


def remove_declaration(changes: Changes, declaration: Declaration) -> None:
    """Remove a declaration. To remove several, go through them `in_removal_order`."""
    if not declaration.field:
        return
    editor, keys = changes.edit(declaration.field.document.path), declaration.field.keys
    if declaration.kind in ("peers", "hub"):
        is_listed_table = isinstance(keys[-2], int) and normalize_key(str(keys[-1])) == "path"
        editor.remove(keys[:-1] if is_listed_table else keys)
        return
    is_last_name = len(keys) > 2 and isinstance(keys[-1], int) and len(editor.get(keys[:-1])) == 1
    keys = keys[:-1] if is_last_name else keys
    # An entry with `paths` describes a service, whoever uses it.
    is_entry = len(keys) > 1 and isinstance(keys[-1], str) and not editor.get((*keys[:-1], "paths"))
    editor.remove(keys[:-1] if is_entry else keys)


def in_removal_order(
    entries: Iterable[tuple[RepoInfo, Declaration]],
) -> list[tuple[RepoInfo, Declaration]]:
    """Put later list items first, so that a removal does not shift the index of the next."""

    def position(entry: tuple[RepoInfo, Declaration]) -> tuple[str, list[str]]:
        repo, declared = entry
        return repo.path, [f"{key:>9}" for key in (declared.field.keys if declared.field else ())]

    return sorted(entries, key=position, reverse=True)


def add_inbox(changes: Changes, paths: RepoPaths) -> None:
    """Create an inbox that exists in every clone, although git ignores the mail in it."""
    add_lines(changes.edit(paths.inbox_ignore_file), INBOX_IGNORE_LINES)


def add_lines(editor: Editor, lines: tuple[str, ...]) -> None:
    """Append each of `lines` that a text file does not already contain."""
    present = {line.strip() for line in editor.text.splitlines()}
    newline = "\r\n" if "\r\n" in editor.text else "\n"
    if missing := [line + newline for line in lines if line not in present]:
        lacks_newline = editor.text and not editor.text.endswith("\n")
        editor.text += (newline if lacks_newline else "") + "".join(missing)


def _entry(service: str, **names: str) -> dict[str, str]:
    return {"service": service, **names} if service else names


def _manifest(changes: Changes, repo: RepoInfo) -> Editor:
    return changes.edit(repo.manifest.file or repo.paths.default_manifest)


def _key_variant(editor: Editor, table: str, plural: str, singular: str) -> Keys:
    return (table, plural if editor.get((table, singular)) is None else singular)
