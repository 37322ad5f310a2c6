"""The Python API of the embedded runtime."""

from collections.abc import Iterator, Sequence

from workspace_tool.api.goals import Goals
from workspace_tool.core.context import Context
from workspace_tool.core.credentials import local_credentials
from workspace_tool.team.agents import policy, sessions
from workspace_tool.team.agents.policy import AgentHistory, AgentPolicy, Proposal
from workspace_tool.team.agents.sessions import Joined, Left, SessionList
from workspace_tool.team.chat import post, read
from workspace_tool.team.chat.post import Posted
from workspace_tool.team.chat.read import PAGE, Log, Read
from workspace_tool.team.contract import export
from workspace_tool.team.contract.export import ExportedContract
from workspace_tool.team.direct import send
from workspace_tool.team.direct.send import DirectSendResult
from workspace_tool.team.model.channels import PostKind
from workspace_tool.team.store.events import Event


class Workspace:
    """A repo's workspace, accessed as one caller. Nothing is cached between calls.

    The caller is the session of `token`, or of `WSCTL_AGENT_TOKEN`. With neither, it is the
    operator at a terminal or with `WSCTL_OPERATOR=1`, and otherwise may only read and join.
    """

    def __init__(self, context: Context, token: str | None = None) -> None:
        self._context = context
        self._token = token

    @property
    def goals(self) -> Goals:
        """The workspace's goals, for the same caller."""
        return Goals(self._caller)

    def join(self, name: str | None = None, roles: Sequence[str] = ()) -> Joined:
        """Start a session. This object acts as that session from now on."""
        joined = sessions.join(self._caller(), name, roles)
        self._token = joined.token
        return joined

    def leave(self, handle: str | None = None) -> Left:
        """End this session, or another one. Later calls as a session that has left are refused."""
        return sessions.leave(self._caller(), handle)

    def sessions(self) -> SessionList:
        """List the sessions and their presence."""
        return sessions.list_sessions(self._caller())

    def post(
        self,
        body: str,
        *,
        kind: PostKind = "chat",
        role: str | None = None,
        reply_to: int | None = None,
        key: str | None = None,
    ) -> Posted:
        """Post to the channel for `kind`."""
        return post.post(self._caller(), body, kind=kind, role=role, reply_to=reply_to, key=key)

    def read(self, *, limit: int = PAGE) -> Read:
        """Return this session's unread events, and mark them as read."""
        return read.read(self._caller(), limit=limit)

    def log(
        self, *, channel: str | None = None, since: int | None = None, limit: int = PAGE
    ) -> Log:
        """Return the newest events, or the first ones after event `since`."""
        return read.log(self._caller(), channel=channel, since=since, limit=limit)

    def follow(self, *, channel: str | None = None, since: int | None = None) -> Iterator[Event]:
        """Yield the history, then each new event as it is posted."""
        return read.follow(self._caller(), channel=channel, since=since)

    def send(self, to: str | Sequence[str], body: str) -> DirectSendResult:
        """Send a direct message. A refusal is an outcome in the result, and is not raised."""
        return send.send(self._caller(), to, body)

    def reply(self, event: int, body: str) -> DirectSendResult:
        """Send a direct message to the session that wrote an event."""
        return send.reply(self._caller(), event, body)

    def notify(self, to: str) -> DirectSendResult:
        """Ask an agent to check its unread messages. The text is fixed."""
        return send.notify(self._caller(), to)

    def policy(self, name: str | None = None) -> AgentPolicy:
        """Return an agent's switches. The default is the caller's agent."""
        return policy.show_policy(self._caller(), name)

    def set_policy(
        self,
        name: str,
        *,
        enabled: bool | None = None,
        listening: bool | None = None,
        reply: bool | None = None,
        channel: str | None = None,
        roles: Sequence[str] | None = None,
        reason: str = "",
    ) -> AgentPolicy:
        """Override some of an agent's switches, or replace its roles.

        `listening` and `reply` apply to `channel`, which is the lobby by default.
        """
        return policy.set_policy(
            self._caller(),
            name,
            enabled=enabled,
            listening=listening,
            reply=reply,
            channel=channel,
            roles=roles,
            reason=reason,
        )

    def reset_policy(
        self, name: str, *, channel: str | None = None, reason: str = ""
    ) -> AgentPolicy:
        """Remove an agent's overrides, or that for one channel."""
        return policy.reset_policy(self._caller(), name, channel=channel, reason=reason)

    def suspend(self, name: str, *, reason: str = "", force: bool = False) -> AgentPolicy:
        """Disable an agent until `resume`. `force` also cancels its claims."""
        return policy.suspend(self._caller(), name, reason=reason, force=force)

    def resume(self, name: str, *, reason: str = "") -> AgentPolicy:
        """Lift a suspension."""
        return policy.resume(self._caller(), name, reason=reason)

    def history(self, name: str) -> AgentHistory:
        """Return who changed an agent, when and why."""
        return policy.show_history(self._caller(), name)

    def persist(self, name: str, *, apply: str | None = None) -> Proposal:
        """Propose an agent's override as a profile. Pass its digest as `apply` to write it."""
        return policy.persist(self._caller(), name, apply=apply)

    def contract(self) -> ExportedContract:
        """Return the current contract. This needs no substrate."""
        return export.export_contract(self._context.reloaded())

    def _caller(self) -> Context:
        credentials = local_credentials(self._context.env, self._token)
        return self._context.reloaded().with_credentials(credentials)
