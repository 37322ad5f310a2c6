"""Identify the caller: a session, the operator, or anonymous."""

import hashlib
from typing import Literal

from msgspec import Struct

from workspace_tool.core.credentials import OPERATOR_VARIABLE, TOKEN_VARIABLE, Credentials
from workspace_tool.team.store.agents import ORCHESTRATOR, Agent
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.sessions import Session, session_of_host, sessions_where
from wsctl_manifests.base.errors import Refused
from wsctl_manifests.base.hints import Hint, wsctl

OPERATOR_HINT = f"To act as the operator, use no token, and a terminal or {OPERATOR_VARIABLE}=1."


class Caller(Struct, frozen=True):
    """An authenticated caller. `wsctl` is the runtime itself."""

    kind: Literal["session", "operator", "anonymous", "wsctl"]
    session: Session | None = None

    @property
    def name(self) -> str:
        """The name shown in an event's `from`."""
        return self.session.handle if self.session else self.kind

    @property
    def agent(self) -> Agent | None:
        """The session's agent, if the caller is a session."""
        return self.session.agent if self.session else None

    def require_session(self) -> Session:
        """Return the caller's session, or raise `Refused`."""
        if self.session is None:
            raise Refused("unverified", "Only a session can do this.", _join_hint())
        return self.session

    def require_writer(self) -> None:
        """Raise `Refused` unless the caller is a session or the operator."""
        if self.kind == "anonymous":
            message = "Without a token, a caller may only read and join."
            raise Refused("unverified", message, Hint(_join_hint(), " ", OPERATOR_HINT))

    def require_enabled(self) -> None:
        """Raise `Refused` if the caller is anonymous, or its agent is disabled."""
        self.require_writer()
        if self.agent and not self.agent.enabled:
            hint = Hint("Do not retry. ", wsctl("agents policy", self.agent.name), " says why.")
            raise Refused("agent-disabled", f"{self.agent.name} is disabled.", hint)

    def require_orchestrator(self, action: str) -> None:
        """Raise `Refused` unless the caller is the operator or an enabled orchestrator."""
        message = f"Only the operator or an orchestrator can {action}."
        if self.kind == "anonymous":
            raise Refused("unverified", message, OPERATOR_HINT)
        self.require_enabled()
        if self.agent and ORCHESTRATOR not in self.agent.roles:
            raise Refused("not-permitted", message, "Ask one of them.")

    def require_operator(self, action: str) -> None:
        """Raise `Refused` unless the caller is the operator."""
        if self.kind != "operator":
            raise Refused("not-permitted", f"Only the operator can {action}.", OPERATOR_HINT)


WSCTL = Caller("wsctl")


def authenticate(tx: Transaction, credentials: Credentials) -> Caller:
    """Return the caller. An invalid token is refused, and never falls back to the operator."""
    if credentials.token is None:
        return Caller("operator" if credentials.operator else "anonymous")
    found = sessions_where(tx, "token_hash = ?", hashed(credentials.token))
    # Codex's shared daemon passes on the token of whichever agent started it.
    is_other_chat = not found or found[0].has_ended or found[0].process is not None
    if is_other_chat and (session := session_of_host(tx, credentials.daemon_chat)):
        return Caller("session", session)
    if not found or found[0].has_ended:
        message = f"The token does not belong to an active session of {tx.contract.workspace}."
        raise Refused("unverified", message, f"Unset {TOKEN_VARIABLE}, and join again.")
    if not tx.admits(found[0].agent.repo):
        message = f"This connection is for {tx.served_repo}, and the token is from another repo."
        raise Refused("not-permitted", message, f"Unset {TOKEN_VARIABLE}, and join again.")
    return Caller("session", found[0])


def hashed(token: str) -> str:
    """Return a token's stored form. Tokens are long and random, so a plain hash is enough."""
    return hashlib.sha256(token.strip().encode(errors="replace")).hexdigest()


def _join_hint() -> Hint:
    return Hint(
        "Run ", wsctl("agents join"), f" and set {TOKEN_VARIABLE}, or over MCP call agents_join."
    )
