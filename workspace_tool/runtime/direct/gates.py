"""The gates between a verified sender and one target, in the order that they are asked."""

from workspace_tool.runtime.direct import ledger
from workspace_tool.runtime.direct.outcomes import MOST_TARGETS, MOST_WAITING, Outcome
from workspace_tool.runtime.direct.targets import Target
from workspace_tool.runtime.sessions import Session
from workspace_tool.runtime.transaction import Transaction


def refusal_of(tx: Transaction, sender: Session, target: Target) -> Outcome | None:
    """The first gate that is shut, if any. It writes nothing."""
    if not allows_messaging(tx, sender.agent.repo):
        return "switch-off"
    if target.repo is not None and not allows_messaging(tx, target.repo):
        return "switch-off"
    if not sender.agent.enabled:
        return "agent-disabled"
    if target.name == sender.handle:
        return "self-send"
    if target.repo is None:
        return "target-unknown"
    if target.session is None or target.session.has_ended:
        return "target-gone"
    if not target.session.agent.enabled:
        return "target-disabled"
    return _spent_budget(tx, sender, target.session)


def allows_messaging(tx: Transaction, repo: str) -> bool:
    """Whether a repo has switched direct messages on."""
    policy = tx.contract.policy.repos.get(repo)
    return policy is not None and policy.messaging


def _spent_budget(tx: Transaction, sender: Session, target: Session) -> Outcome | None:
    if ledger.reached_just_now(tx, sender, target):
        return "rate-limited"
    if len(ledger.targets_in_turn(tx, sender) - {target.id}) >= MOST_TARGETS:
        return "fan-out-exceeded"
    if ledger.count_waiting(tx, target) >= MOST_WAITING:
        return "queue-full"
    return None
