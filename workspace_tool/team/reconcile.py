"""Update the store when the files that define the contract have changed."""

import sqlite3

from msgspec import structs

from workspace_tool.core.context import Context
from workspace_tool.team.contract.compile import compile_contract
from workspace_tool.team.enforcement import apply_agent_policy
from workspace_tool.team.goal_state.agent_claims import follow_renames
from workspace_tool.team.model.contract import Contract
from workspace_tool.team.store.agents import all_agents
from workspace_tool.team.store.auth import WSCTL
from workspace_tool.team.store.contract import (
    sources_changed,
    sources_of,
    store_contract,
    stored_contract,
)
from workspace_tool.team.store.database import Transaction, runtime_root, transaction
from workspace_tool.team.store.events import append_event
from wsctl_manifests.base.findings import Finding


def reconcile(db: sqlite3.Connection, context: Context, workspace: str) -> list[Finding]:
    """Compile and apply the current contract. Return the findings about its source files."""
    root, previous = runtime_root(context), stored_contract(db)
    contract, findings = compile_contract(context, workspace, previous)
    if contract == previous and not sources_changed(db, root):
        return findings
    with transaction(db, write=True):
        # Compile again under the lock, or a slow command could restore an older contract.
        previous, sources = stored_contract(db), sources_of(root, contract)
        contract, findings = compile_contract(context.reloaded(), workspace, previous)
        store_contract(db, contract, sources)
        if contract != previous:
            _apply_contract(Transaction(db, context.clock().timestamp(), contract), previous)
    return findings


def _apply_contract(tx: Transaction, previous: Contract | None) -> None:
    digests = {"digest": tx.contract.digest, "previous": previous.digest if previous else None}
    body = f"The contract is now {tx.contract.digest}."
    append_event(tx, WSCTL, "system", "contract-reconciled", body, subject="contract", data=digests)
    renamed = _renamed_members(tx.contract, previous) if previous else {}
    follow_renames(tx, renamed)
    for agent in all_agents(tx):
        member = tx.contract.member(agent.repo)
        repo = member.id if member else renamed.get(agent.repo, agent.repo)
        moved = structs.replace(agent, repo=repo)
        apply_agent_policy(
            tx, WSCTL, moved, "policy-reconciled", "the contract changed", data=digests
        )


def _renamed_members(contract: Contract, previous: Contract) -> dict[str, str]:
    """Map each renamed member's old id to its current one, matching by alias and then by path."""
    at_path = {member.path: member for member in contract.members}
    current = {old.id: contract.member(old.id) or at_path.get(old.path) for old in previous.members}
    return {old: member.id for old, member in current.items() if member and member.id != old}
