"""Ids for an agent's prompt, which must hold no text that a sender chose."""

import re

from wsctl_manifests.repo.identity import id_problem


def safe_id(origin: str, label: str, uid: str) -> str:
    """Return a message's id for a prompt. Text that another tool put in it is replaced."""
    if id_problem(origin):
        return f"@{uid}"
    return (
        f"{origin}:{label}" if re.fullmatch("[A-Z]{3}-[0-9]{1,18}", label) else f"{origin}:@{uid}"
    )
