"""The service manifest: a repo's identity, and what it consumes and provides."""

import fnmatch
import os

from msgspec import Struct

from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import one_line
from wsctl_manifests.documents.fields import Field, ParseContext, normalize_key
from wsctl_manifests.repo.declarations import Declaration, Kind
from wsctl_manifests.repo.identity import AUTO
from wsctl_manifests.repo.misplaced import check_manifest
from wsctl_manifests.repo.paths import MANIFEST_NAMES, RepoPaths

_ALTERNATIVE_NAMES = ("service*.json", "*manifest*.json")
_MAX_DESCRIPTION = 200


class Manifest(Struct, frozen=True, gc=False):
    """A parsed manifest. `file` is None if there is none; `id` is empty unless pinned."""

    file: str | None = None
    id: str = ""
    id_field: Field | None = None
    workspace: str = ""
    owners: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    declarations: tuple[Declaration, ...] = ()
    findings: tuple[Finding, ...] = ()
    description: str = ""


def read_manifest(paths: RepoPaths) -> Manifest:
    """Read a repo's manifest. Problems are returned in `findings`, not raised."""
    parsing = ParseContext("manifest-invalid")
    top = _open(paths, parsing)
    if top is None:
        file = parsing.findings[0].file if parsing.findings else None
        return Manifest(file, findings=tuple(parsing.findings))
    repository, consumes, provides = top.pick("repository", "consumes", "provides")
    id_field, workspace, owners, aliases = repository.pick(
        "id", "workspace", "owners|owner", "aliases|alias"
    )
    check_manifest(top)
    pinned = id_field.text()
    return Manifest(
        file=top.document.path,
        id="" if pinned.lower() == AUTO else pinned,
        id_field=id_field,
        workspace=workspace.text(),
        owners=tuple(owners.texts()),
        aliases=tuple(aliases.texts()),
        declarations=(
            *_declarations(consumes, "consumes", "provider|providers"),
            *_declarations(provides, "provides", "consumer|consumers"),
        ),
        findings=tuple(parsing.findings),
        description=short_description(repository.annotation("description")),
    )


def short_description(text: str) -> str:
    """Return a description as one line of limited length."""
    return one_line(text[: 10 * _MAX_DESCRIPTION], _MAX_DESCRIPTION) if text else ""


def _declarations(entries: Field, kind: Kind, peer_key: str) -> list[Declaration]:
    declarations = []
    for entry in entries.items():
        names = entry.pick(peer_key)[0] if isinstance(entry.value, dict) else entry
        service = entry.annotation("service")
        for field in names.items():
            if name := field.text():
                declarations.append(Declaration(kind, name, "", field, service))
    return declarations


def _open(paths: RepoPaths, parsing: ParseContext) -> Field | None:
    second = paths.plugin_dir + os.sep + MANIFEST_NAMES[1]
    top = parsing.open(paths.default_manifest)
    if top and os.access(second, os.F_OK):
        message = f"this file is not read, because there is a {MANIFEST_NAMES[0]} too"
        hint = "Keep one of the two."
        parsing.findings.append(
            Finding("manifest-shadowed", "warning", None, message, hint, second)
        )
    if not top and not parsing.findings:
        top = parsing.open(second)
    return top if top or parsing.findings else _open_alternative(paths, parsing)


def _open_alternative(paths: RepoPaths, parsing: ParseContext) -> Field | None:
    try:
        names = sorted(os.listdir(paths.plugin_dir))
    except OSError:
        return None
    files = [os.path.join(paths.plugin_dir, name) for name in names if _may_be_manifest(name)]
    trial = ParseContext(parsing.code)
    tops = [top for file in files if (top := trial.open(file)) and _has_repository(top)]
    if not tops:
        parsing.findings += trial.findings
        return None
    top = parsing.top(tops[0].document)
    if len(tops) > 1:
        other = os.path.basename(tops[1].document.path)
        top.add_error(f"{other} is a manifest too", f"Rename the right one to {MANIFEST_NAMES[0]}.")
    return top


def _may_be_manifest(name: str) -> bool:
    matches = (fnmatch.fnmatchcase(name.lower(), pattern) for pattern in _ALTERNATIVE_NAMES)
    return not name.startswith(".") and any(matches)


def _has_repository(top: Field) -> bool:
    return any(normalize_key(key) == "repository" for key in top.value)
