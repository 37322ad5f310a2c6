"""A host's JSON or TOML file, read as strictly as the host reads it."""

import json
from typing import Any

from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.text import encoding_of
from wsctl_manifests.documents.document import Document, kind_of
from wsctl_manifests.documents.editor import Editor, Name
from wsctl_manifests.documents.faults import Keys, Unreadable

_KINDS: dict[type, str] = {dict: "a table", list: "a list"}


def content_of(editor: Editor) -> dict[str, Any]:
    """The file's value. A blank or missing file is an empty table."""
    if not editor.text.strip():
        return {}
    try:
        return Document(editor.path, editor.text).value
    except Unreadable as fault:
        raise left_alone(editor, fault.cause, fault.line, fault.hint) from None


def check_host_can_read(editor: Editor, *, allows_comments: bool = False) -> None:
    """wsctl forgives more than hosts do, and an entry that the host never sees is no success."""
    content_of(editor)
    if encoding_of(editor.before or b"")[1] != "utf-8":
        raise left_alone(editor, "the host reads only UTF-8", hint="Save it as UTF-8.")
    try:
        if editor.path.endswith(".toml"):
            import tomllib

            tomllib.loads(editor.text)
        elif editor.text.strip() and not allows_comments:
            json.loads(editor.text)
    except json.JSONDecodeError as failure:
        hint = "Take out comments and trailing commas."
        raise left_alone(editor, "the host reads only strict JSON", failure.lineno, hint) from None
    except ValueError as failure:
        raise left_alone(editor, f"not valid TOML: {failure}") from None


def value_at(editor: Editor, keys: Keys, kind: type) -> Any:
    """The table or list under exactly these keys, or None. Any other shape is `BadInput`."""
    value: Any = content_of(editor)
    for depth, key in enumerate(keys, 1):
        if key not in value and any(name.strip().lower() == str(key).lower() for name in value):
            raise left_alone(editor, f'the host needs the key spelt exactly "{key}"')
        value = value.get(key)
        wanted = kind if depth == len(keys) else dict
        if value is None:
            return None
        if not isinstance(value, wanted):
            label = ".".join(map(str, keys[:depth]))
            line = Document(editor.path, editor.text).line_of(keys[:depth])
            cause = f"{label} should be {_KINDS[wanted]}, but is {kind_of(value)}"
            raise left_alone(editor, cause, line)
    return value


def exactly(*keys: str | int) -> Keys:
    """Keys for the editor, which would otherwise take `mcp_servers` for `mcpServers`."""
    return tuple(Name(key) if isinstance(key, str) else key for key in keys)


def start_if_blank(editor: Editor, blank: dict[str, Any]) -> None:
    """Give a new or empty JSON file its first content."""
    if not editor.text.strip():
        editor.text = json.dumps(blank, indent=2) + "\n"


def remove_and_prune(editor: Editor, keys: Keys) -> None:
    """Take out a value, together with each table or list that held nothing else."""
    while len(keys) > 1 and len(editor.get(exactly(*keys[:-1]))) == 1:
        keys = keys[:-1]
    editor.remove(exactly(*keys))


def clear_if_blank(editor: Editor, blank: dict[str, Any]) -> None:
    """Empty the text of a JSON file that says nothing, not even in a comment."""
    if "".join(editor.text.split()) in ("{}", json.dumps(blank, separators=(",", ":"))):
        editor.text = ""


def left_alone(editor: Editor, cause: str, line: int | None = None, hint: str = "") -> BadInput:
    """The error for a file that is not edited."""
    place = f"{editor.path}:{line}" if line else editor.path
    message = f"{place}: {cause}. The file was left as it is."
    return BadInput("file-invalid", message, hint or "Correct the file by hand.")
