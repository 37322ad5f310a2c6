"""`wsctl goals receipts`: list finished goals with their evidence, and save them in a repo."""

import os
from typing import Any

import msgspec
from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.core.secrets import check_for_secrets
from workspace_tool.team.access import open_workspace
from workspace_tool.team.goal_state.history import completions_in
from workspace_tool.team.goal_state.model import EvidenceEntry
from workspace_tool.team.goal_state.rows import (
    UNFINISHED,
    GoalRow,
    get_goal,
    rows_of,
)
from workspace_tool.team.goal_state.validation import validate_repo
from workspace_tool.team.goal_state.views import (
    entries_where,
)
from workspace_tool.team.goals.query import levels_below, plans_of, validate_limit
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.events import time_of
from wsctl_manifests.base import atomic
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.findings import Report
from wsctl_manifests.documents.document import Document, read_bytes, text_of
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.repo.paths import MARKER

MAX_FILE_BYTES = 256 * 1024 * 1024


class GoalReceipt(Struct):
    """A goal as it was when it finished, and its evidence.

    `by` is None for a parent that finished with its subtasks.
    """

    id: str
    title: str
    repo: str | None
    plan_file: str
    plan_digest: str
    finished_at: str
    by: str | None
    retired: bool
    note: str | None
    entries: list[EvidenceEntry]


class Receipts(Report):
    """Records of finished goals. `file` is where they were saved, or would be in a dry run."""

    workspace: str
    receipts: list[GoalReceipt]
    total: int
    file: str | None = None
    dry_run: bool = False


def list_receipts(
    context: Context,
    id: str | None = None,
    *,
    repo: str | None = None,
    limit: int | None = None,
) -> Receipts:
    """List the finished goals at or below one goal, or in every plan, including retired ones."""
    receipts: list[GoalReceipt] = []
    with open_workspace(context, write=False) as (tx, _):
        top = None if id is None else get_goal(tx, id)
        repo = None if repo is None else validate_repo(tx.contract, repo)
        for plan in plans_of(tx, top):
            receipts += [r for r in _receipts_of(tx, plan, top) if repo in (None, r.repo)]
    page = receipts[: validate_limit(limit)]
    return Receipts(tx.contract.workspace, page, len(receipts), findings=tx.findings)


def save_receipts(
    context: Context,
    id: str | None = None,
    *,
    repo: str | None = None,
    dry_run: bool = False,
    allow_secret: bool = False,
) -> Receipts:
    """Merge the current repo's receipts into its `.prd_plugin/state/goal-receipts.json`."""
    own = context.repo
    folder = context.checkout.folder if context.checkout else own.path
    path = os.path.join(folder, MARKER, "state", "goal-receipts.json")
    # The store's write lock also keeps two commands from merging into the file at once.
    with open_workspace(context, write=not dry_run) as (tx, _):
        member = validate_repo(tx.contract, own.id)
        if repo is not None and (other := validate_repo(tx.contract, repo)) != member:
            message = f"{member} cannot save the receipts of {other}."
            raise Refused("not-permitted", message, f"Run the command in {other}.")
        top = None if id is None else get_goal(tx, id)
        found = (receipt for plan in plans_of(tx, top) for receipt in _receipts_of(tx, plan, top))
        receipts = [receipt for receipt in found if receipt.repo == member]
        document = _read_saved(path)
        merged = _merge(tx, document["receipts"], receipts)
        findings = list(tx.findings)
        saved = {item["id"]: item for item in document["receipts"]}
        for item in (item for item in merged if item != saved.get(item["id"])):
            what = f"the receipt for {item['id']}"
            findings += check_for_secrets(item, what, allow=allow_secret, repo=own.id)
        if merged != document["receipts"] and not dry_run:
            text = msgspec.json.format(msgspec.json.encode(document | {"receipts": merged}))
            atomic.make_folders(folder, os.path.dirname(path))
            atomic.replace_file(path, text + b"\n")
    workspace = tx.contract.workspace
    return Receipts(workspace, receipts, len(receipts), path, dry_run, findings=findings)


def _read_saved(path: str) -> dict[str, Any]:
    hint = "Fix the file or move it away. It was not changed."
    try:
        document = Document(path, text_of(read_bytes(path, MAX_FILE_BYTES))).value
    except FileNotFoundError:
        return {"version": 1, "receipts": []}
    except ParseError as error:
        location = f"{path}:{error.line}" if error.line else path
        raise BadInput("receipts-invalid", f"{location}: {error.cause}.", hint) from None
    match document:
        case {"version": 1, "receipts": [*saved]} if all(
            isinstance(item, dict) and isinstance(item.get("id"), str) for item in saved
        ):
            return dict(document)
    raise BadInput("receipts-invalid", f"{path} is not a version 1 file of receipts.", hint)


def _merge(
    tx: Transaction, saved: list[dict[str, Any]], receipts: list[GoalReceipt]
) -> list[dict[str, Any]]:
    """Update saved receipts and add new ones. Keep the rest, marking those of reopened goals."""
    current = {receipt.id: msgspec.to_builtins(receipt) for receipt in receipts}
    query = f"SELECT id FROM goals WHERE stage IN {UNFINISHED}"
    unfinished = {goal_id for [goal_id] in tx.db.execute(query)}
    merged = []
    for item in saved:
        if item["id"] in current:
            kept = {key: value for key, value in item.items() if key != "reopened"}
            merged.append(kept | current.pop(item["id"]))
        else:
            merged.append(item | {"reopened": True} if item["id"] in unfinished else item)
    return merged + list(current.values())


def _receipts_of(tx: Transaction, plan: str, top: GoalRow | None) -> list[GoalReceipt]:
    file, digest = tx.db.execute("SELECT file, digest FROM plans WHERE id = ?", (plan,)).fetchone()
    rows = {row.id: row for row in rows_of(tx, plan)}
    entries, completions = entries_where(tx, "plan = ?", plan), completions_in(tx, plan)
    receipts = []
    for goal in map(rows.__getitem__, levels_below(rows, top)):
        if goal.stage == "done" or (goal.stage == "retired" and goal.completed_by):
            title, repo = completions.get(goal.id, (goal.title, goal.repo))
            receipt = GoalReceipt(
                id=goal.id,
                title=title,
                repo=repo,
                plan_file=file,
                plan_digest=digest,
                finished_at=time_of(goal.finished_at or 0),
                by=goal.completed_by,
                retired=goal.stage == "retired",
                note=goal.note,
                entries=entries.get(goal.id, []),
            )
            receipts.append(receipt)
    return receipts
