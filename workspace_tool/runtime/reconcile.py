"""Bring the store in line with the files that the contract is compiled from."""

import sqlite3

from msgspec import structs

from workspace_tool.core.context import Context
from workspace_tool.runtime.contract.compile import compile_contract
from workspace_tool.runtime.enforcement import apply_agent_policy
from workspace_tool.runtime.goals.state.agent_claims import follow_renames
from workspace_tool.runtime.model.contract import Contract
from workspace_tool.runtime.store.agents import all_agents
from workspace_tool.runtime.store.auth import WSCTL
from workspace_tool.runtime.store.contract import (
    sources_changed,
    sources_of,
    store_contract,
    stored_contract,
)
from workspace_tool.runtime.store.database import Transaction, runtime_root, transaction
from workspace_tool.runtime.store.events import append_event
from wsctl_manifests.base.findings import Finding


def reconcile(db: sqlite3.Connection, context: Context, workspace: str) -> list[Finding]:
    """Put today's contract in force. Gives what is wrong with its files."""
    home, last = runtime_root(context), stored_contract(db)
    contract, findings = compile_contract(context, workspace, last)
    if contract == last and not sources_changed(db, home):
        return findings
    with transaction(db, write=True):
        # Read again under the lock, or a slow command could put an older contract back.
        last, sources = stored_contract(db), sources_of(home, contract)
        contract, findings = compile_contract(context.reloaded(), workspace, last)
        store_contract(db, contract, sources)
        if contract != last:
            _adopt(Transaction(db, context.clock().timestamp(), contract), last)
    return findings


def _adopt(tx: Transaction, last: Contract | None) -> None:
    digests = {"digest": tx.contract.digest, "previous": last.digest if last else None}
    body = f"The contract is now {tx.contract.digest}."
    append_event(tx, WSCTL, "system", "contract-reconciled", body, subject="contract", data=digests)
    renamed = _renamed(tx.contract, last) if last else {}
    follow_renames(tx, renamed)
    for agent in all_agents(tx):
        member = tx.contract.member(agent.repo)
        repo = member.id if member else renamed.get(agent.repo, agent.repo)
        moved = structs.replace(agent, repo=repo)
        apply_agent_policy(
            tx, WSCTL, moved, "policy-reconciled", "the contract changed", data=digests
        )


def _renamed(contract: Contract, last: Contract) -> dict[str, str]:
    """Today's id of each member that had another: found by an alias, or else by its folder."""
    at_path = {member.path: member for member in contract.members}
    today = {old.id: contract.member(old.id) or at_path.get(old.path) for old in last.members}
    return {old: member.id for old, member in today.items() if member and member.id != old}
