"""Who is calling: a session, the operator, or nobody in particular."""

import hashlib
from typing import Literal

from msgspec import Struct

from workspace_tool.core.credentials import OPERATOR_VARIABLE, TOKEN_VARIABLE, Credentials
from workspace_tool.runtime.store.agents import ORCHESTRATOR, Agent
from workspace_tool.runtime.store.database import Transaction
from workspace_tool.runtime.store.sessions import Session, sessions_where
from wsctl_manifests.base.errors import Refused

OPERATOR_HINT = f"The operator is whoever has no token and a terminal, or {OPERATOR_VARIABLE}=1."
_JOIN_HINT = f"Run `wsctl agents join` and set {TOKEN_VARIABLE}, or over MCP call agents_join."


class Caller(Struct, frozen=True):
    """Who a caller proved to be. `wsctl` is the runtime, acting by itself."""

    kind: Literal["session", "operator", "anonymous", "wsctl"]
    session: Session | None = None

    @property
    def name(self) -> str:
        """How it appears in `from`."""
        return self.session.handle if self.session else self.kind

    @property
    def agent(self) -> Agent | None:
        """The agent behind a session."""
        return self.session.agent if self.session else None

    def require_session(self) -> Session:
        """The caller's session, or `unverified`."""
        if self.session is None:
            raise Refused("unverified", "Only a session can do this.", _JOIN_HINT)
        return self.session

    def require_writer(self) -> None:
        """Refuse one who is neither a session nor the operator."""
        if self.kind == "anonymous":
            message = "Without a token, a caller may only read and join."
            raise Refused("unverified", message, f"{_JOIN_HINT} {OPERATOR_HINT}")

    def require_enabled(self) -> None:
        """Refuse as `require_writer` does, and also a session whose agent is disabled."""
        self.require_writer()
        if self.agent and not self.agent.enabled:
            hint = f"Do not retry. `wsctl agents policy {self.agent.name}` says why."
            raise Refused("agent-disabled", f"{self.agent.name} is disabled.", hint)

    def require_orchestrator(self, action: str) -> None:
        """Refuse all but the operator and enabled orchestrators."""
        message = f"Only the operator or an orchestrator can {action}."
        if self.kind == "anonymous":
            raise Refused("unverified", message, OPERATOR_HINT)
        self.require_enabled()
        if self.agent and ORCHESTRATOR not in self.agent.roles:
            raise Refused("not-permitted", message, "Ask one of them.")

    def require_operator(self, action: str) -> None:
        """Refuse all but the operator."""
        if self.kind != "operator":
            raise Refused("not-permitted", f"Only the operator can {action}.", OPERATOR_HINT)


WSCTL = Caller("wsctl")


def authenticate(tx: Transaction, credentials: Credentials) -> Caller:
    """The caller. A token decides alone: a wrong one never falls back to anything."""
    if credentials.token is None:
        return Caller("operator" if credentials.operator else "anonymous")
    found = sessions_where(tx, "token_hash = ?", hashed(credentials.token))
    if not found or found[0].has_ended:
        message = f"The token belongs to no present session of {tx.contract.workspace}."
        raise Refused("unverified", message, f"Unset {TOKEN_VARIABLE}, and join again.")
    return Caller("session", found[0])


def hashed(token: str) -> str:
    """A token as it is stored. Tokens are long and random, so a plain hash is enough."""
    return hashlib.sha256(token.strip().encode(errors="replace")).hexdigest()
