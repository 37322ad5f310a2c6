"""The embedded runtime, for Python."""

from collections.abc import Iterator, Sequence

from workspace_tool.api.goals import Goals
from workspace_tool.core.context import Context
from workspace_tool.runtime.agents import policy as governing
from workspace_tool.runtime.agents import policy as persisting
from workspace_tool.runtime.agents import sessions as joining
from workspace_tool.runtime.agents import sessions as roster
from workspace_tool.runtime.chat import post as posting
from workspace_tool.runtime.chat import read as reading
from workspace_tool.runtime.contract import export as exchange
from workspace_tool.runtime.direct import send as sending
from workspace_tool.runtime.model.channels import PostKind
from workspace_tool.runtime.store.auth import Credentials, local_credentials
from workspace_tool.runtime.store.events import Event


class Workspace:
    """A repo's workspace, as one caller sees it. Each call reads the files afresh.

    The caller is the session of `token`, or of `WSCTL_AGENT_TOKEN`. With neither, it is the
    operator at a terminal or with `WSCTL_OPERATOR=1`, and otherwise may only read and join.
    """

    def __init__(self, context: Context, token: str | None = None) -> None:
        self._context = context
        self._token = token

    @property
    def goals(self) -> Goals:
        """The workspace's goals, for the same caller."""
        return Goals(self._call)

    def join(self, name: str | None = None, roles: Sequence[str] = ()) -> joining.Joined:
        """Start a session. This object acts as that session from now on."""
        joined = joining.join(*self._call(), name, roles)
        self._token = joined.token
        return joined

    def leave(self, handle: str | None = None) -> roster.Left:
        """End this session, or another one. Later calls as a session that has left are refused."""
        return roster.leave(*self._call(), handle)

    def sessions(self) -> roster.SessionList:
        """Who is here."""
        return roster.list_sessions(*self._call())

    def post(
        self,
        body: str,
        *,
        kind: PostKind = "chat",
        role: str | None = None,
        reply_to: int | None = None,
        key: str | None = None,
    ) -> posting.Posted:
        """Post to the channel for `kind`."""
        return posting.post(*self._call(), body, kind=kind, role=role, reply_to=reply_to, key=key)

    def read(self, *, limit: int = reading.PAGE) -> reading.Read:
        """This session's new events, which are then marked as read."""
        return reading.read(*self._call(), limit=limit)

    def log(
        self, *, channel: str | None = None, since: int | None = None, limit: int = reading.PAGE
    ) -> reading.Log:
        """History: the newest events, or the first ones after the number `since`."""
        return reading.log(*self._call(), channel=channel, since=since, limit=limit)

    def follow(self, *, channel: str | None = None, since: int | None = None) -> Iterator[Event]:
        """History, and then each later event as it happens."""
        return reading.follow(*self._call(), channel=channel, since=since)

    def send(self, to: str | Sequence[str], body: str) -> sending.Sent:
        """Send a direct message. A refusal is an outcome in the result, and is not raised."""
        return sending.send(*self._call(), to, body)

    def reply(self, event: int, body: str) -> sending.Sent:
        """Send a direct message to the session that wrote an event."""
        return sending.reply(*self._call(), event, body)

    def notify(self, to: str) -> sending.Sent:
        """Ask an agent, in wsctl's own words, to look at what is waiting for it."""
        return sending.notify(*self._call(), to)

    def policy(self, name: str | None = None) -> governing.AgentPolicy:
        """An agent's switches; by default, the caller's."""
        return governing.show_policy(*self._call(), name)

    def set_policy(
        self,
        name: str,
        *,
        enabled: bool | None = None,
        listening: bool | None = None,
        reply: bool | None = None,
        roles: Sequence[str] | None = None,
        reason: str = "",
    ) -> governing.AgentPolicy:
        """Override some of an agent's switches, or replace its roles."""
        return governing.set_policy(
            *self._call(),
            name,
            enabled=enabled,
            listening=listening,
            reply=reply,
            roles=roles,
            reason=reason,
        )

    def reset_policy(self, name: str, *, reason: str = "") -> governing.AgentPolicy:
        """Drop an agent's override."""
        return governing.reset_policy(*self._call(), name, reason=reason)

    def suspend(self, name: str, *, reason: str = "", force: bool = False) -> governing.AgentPolicy:
        """Disable an agent until `resume`. `force` also cancels its claims."""
        return governing.suspend(*self._call(), name, reason=reason, force=force)

    def resume(self, name: str, *, reason: str = "") -> governing.AgentPolicy:
        """Lift a suspension."""
        return governing.resume(*self._call(), name, reason=reason)

    def history(self, name: str) -> governing.AgentHistory:
        """Who changed what about an agent, when and why."""
        return governing.show_history(*self._call(), name)

    def persist(self, name: str, *, apply: str | None = None) -> persisting.Proposal:
        """Propose an agent's override as a profile in its repo. Given the digest, write it."""
        return persisting.persist(*self._call(), name, apply=apply)

    def contract(self) -> exchange.ExportedContract:
        """Today's contract. It needs no substrate."""
        return exchange.export_contract(self._context.afresh())

    def _call(self) -> tuple[Context, Credentials]:
        return self._context.afresh(), local_credentials(self._context, self._token)
