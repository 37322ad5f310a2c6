"""`wsctl contract`: export the current contract, or compare a saved one with it."""

import os
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct, structs

from workspace_tool.core.context import Context
from workspace_tool.team.contract.compile import compile_contract
from workspace_tool.team.model.contract import CONTRACT_VERSION, Contract, digest_of
from workspace_tool.team.store.contract import stored_contract
from workspace_tool.team.store.database import connect, store_path
from workspace_tool.team.store.substrate import workspace_of
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding, Report, first_error
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.documents.fields import ParseContext


class ExportedContract(Contract, frozen=True):
    """A contract, with findings about its sources. The digest does not cover `findings`."""

    findings: list[Finding] = []


class Difference(Struct):
    """A value that differs. None means that it is absent on that side."""

    key: str
    file: Any
    current: Any


class ContractChecked(Report):
    """The result of comparing a saved contract with the current one."""

    file: str
    digest: str
    current_digest: str
    matches: bool
    differences: list[Difference]


def export_contract(context: Context) -> ExportedContract:
    """Return the current contract. This needs no substrate and stores nothing."""
    workspace, last = workspace_of(context), None
    path = store_path(context, workspace)
    if context.settings.workspace(workspace).substrate == "embedded" and os.path.lexists(path):
        with connect(path) as db:
            last = stored_contract(db)
    contract, findings = compile_contract(context, workspace, last)
    return ExportedContract(
        **structs.asdict(contract), findings=context.with_file_findings(findings)
    )


def check_contract(context: Context, file: str) -> ContractChecked:
    """Validate a saved contract, and list its differences from the current one."""
    saved = _read(file)
    current = export_contract(context)
    findings = list(current.findings)
    if saved["digest"] != digest_of(saved):
        message = "the digest does not match the content, so the file was changed after its export"
        findings.append(Finding("contract-altered", "error", None, message, _export_again(), file))
    current_json = msgspec.json.decode(msgspec.json.encode(current))
    differences = list(_differences("", _comparable(saved), _comparable(current_json)))
    matches = not differences and saved["digest"] == current.digest
    return ContractChecked(
        file=file,
        digest=saved["digest"],
        current_digest=current.digest,
        matches=matches,
        differences=differences,
        findings=findings,
    )


def _read(file: str) -> dict[str, Any]:
    parser = ParseContext("contract-invalid")
    top = parser.open(file)
    if problem := first_error(parser.findings):
        raise BadInput("contract-invalid", problem.describe(), _export_again())
    if top is None:
        raise BadInput("file-missing", f"{file} does not exist.", "Check the path.")
    version = top.value.get("contract_version")
    if type(version) is int and version > CONTRACT_VERSION:
        message = f"{file} has version {version}, and this wsctl reads up to {CONTRACT_VERSION}."
        raise BadInput("contract-too-new", message, "Upgrade wsctl.")
    try:
        document = {key: value for key, value in top.value.items() if key != "findings"}
        saved: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(document))
        msgspec.convert(saved, Contract)
    except (msgspec.MsgspecError, UnicodeEncodeError) as error:
        message = f"{file} is not a contract: {error}."
        raise BadInput("contract-invalid", message, _export_again()) from None
    return saved


def _comparable(document: dict[str, Any]) -> dict[str, Any]:
    """Convert lists to objects, so that one new member is one difference."""
    return {key: value for key, value in document.items() if key not in ("digest", "findings")} | {
        "members": {member["id"]: member for member in document["members"]},
        "channels": {channel["role"]: channel for channel in document["channels"]},
    }


def _differences(key: str, saved: Any, current: Any) -> Iterator[Difference]:
    if isinstance(saved, dict) and isinstance(current, dict):
        for name in sorted(saved.keys() | current.keys()):
            yield from _differences(f"{key}.{name}", saved.get(name), current.get(name))
    elif saved != current:
        yield Difference(key.removeprefix("."), saved, current)


def _export_again() -> Hint:
    return Hint("Create a new one with ", wsctl("contract export"), ".")
