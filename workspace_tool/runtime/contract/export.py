"""`wsctl contract`: export today's contract, and compare a saved one with it."""

import os
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct, structs

from workspace_tool.core.context import Context
from workspace_tool.runtime.contract.compile import compile_contract
from workspace_tool.runtime.model.contract import CONTRACT_VERSION, Contract, digest_of
from workspace_tool.runtime.store.contract import stored_contract
from workspace_tool.runtime.store.database import connect, store_path
from workspace_tool.runtime.store.substrate import workspace_of
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding, Report, first_error
from wsctl_manifests.documents.fields import ParseContext

_EXPORT_AGAIN = "Make a new one with `wsctl contract export`."


class ExportedContract(Contract, frozen=True):
    """A contract, and what was wrong with its sources. The digest does not cover `findings`."""

    findings: list[Finding] = []


class Difference(Struct):
    """One value that is not the same. None means that it is absent on that side."""

    key: str
    file: Any
    current: Any


class ContractChecked(Report):
    """How a saved contract compares with today's."""

    file: str
    digest: str
    current_digest: str
    matches: bool
    differences: list[Difference]


def export_contract(context: Context) -> ExportedContract:
    """Today's contract, with any substrate or none. It stores nothing."""
    workspace, last = workspace_of(context), None
    path = store_path(context, workspace)
    if context.settings.workspace(workspace).substrate == "embedded" and os.path.lexists(path):
        with connect(path) as db:
            last = stored_contract(db)
    contract, findings = compile_contract(context, workspace, last)
    return ExportedContract(**structs.asdict(contract), findings=findings)


def check_contract(context: Context, file: str) -> ContractChecked:
    """Validate a saved contract, and list how today's differs from it."""
    saved = _read(file)
    today = export_contract(context)
    findings = list(today.findings)
    if saved["digest"] != digest_of(saved):
        message = "the digest does not fit the content, so the file was changed after its export"
        findings.append(Finding("contract-altered", "error", None, message, _EXPORT_AGAIN, file))
    as_saved = msgspec.json.decode(msgspec.json.encode(today))
    differences = list(_differences("", _comparable(saved), _comparable(as_saved)))
    matches = not differences and saved["digest"] == today.digest
    return ContractChecked(
        file, saved["digest"], today.digest, matches, differences, findings=findings
    )


def _read(file: str) -> dict[str, Any]:
    reading = ParseContext("contract-invalid")
    top = reading.open(file)
    if fault := first_error(reading.findings):
        raise BadInput("contract-invalid", fault.describe(), _EXPORT_AGAIN)
    if top is None:
        raise BadInput("file-missing", f"{file} does not exist.", "Check the path.")
    version = top.value.get("contract_version")
    if type(version) is int and version > CONTRACT_VERSION:
        message = f"{file} has version {version}, and this wsctl knows up to {CONTRACT_VERSION}."
        raise BadInput("contract-too-new", message, "Upgrade wsctl.")
    try:
        document = {key: value for key, value in top.value.items() if key != "findings"}
        saved: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(document))
        msgspec.convert(saved, Contract)
    except (msgspec.MsgspecError, UnicodeEncodeError) as failure:
        message = f"{file} is not a contract: {failure}."
        raise BadInput("contract-invalid", message, _EXPORT_AGAIN) from None
    return saved


def _comparable(document: dict[str, Any]) -> dict[str, Any]:
    """Lists become tables, so that one new member is one difference."""
    return {key: value for key, value in document.items() if key not in ("digest", "findings")} | {
        "members": {member["id"]: member for member in document["members"]},
        "channels": {channel["role"]: channel for channel in document["channels"]},
    }


def _differences(key: str, saved: Any, today: Any) -> Iterator[Difference]:
    if isinstance(saved, dict) and isinstance(today, dict):
        for name in sorted(saved.keys() | today.keys()):
            yield from _differences(f"{key}.{name}", saved.get(name), today.get(name))
    elif saved != today:
        yield Difference(key.removeprefix("."), saved, today)
