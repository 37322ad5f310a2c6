"""What everything inside one transaction works with."""

import sqlite3
from dataclasses import dataclass, field

from workspace_tool.runtime.contract.model import Contract
from wsctl_manifests.base.findings import Finding


@dataclass(frozen=True)
class Transaction:
    """An open transaction, its time in seconds since 1970, and the contract in force."""

    db: sqlite3.Connection
    now: float
    contract: Contract
    findings: list[Finding] = field(default_factory=list)
