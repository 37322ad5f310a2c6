"""`wsctl chat post`."""

from msgspec import Struct, convert, to_builtins

from workspace_tool.core.context import Context
from workspace_tool.core.validation import validate_body
from workspace_tool.team.access import open_workspace
from workspace_tool.team.model.channels import RULES, Audience, PostKind, Role
from workspace_tool.team.store.auth import Caller
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.events import (
    Skip,
    append_event,
    event_from,
    find_event,
    require_can_post,
    why_not_delivered,
)
from workspace_tool.team.store.names import (
    mentions_in,
    resolve_sessions,
    suggest_name,
    validate_roles,
)
from workspace_tool.team.store.sessions import Session, find_session, present_sessions
from wsctl_manifests.base.errors import BadInput, NotFound, did_you_mean
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import one_line

MAX_POST_BYTES = 64 * 1024
MAX_KEY_CHARACTERS = 200


class Mention(Struct, frozen=True):
    """A name mentioned in a post, and the sessions that it resolves to."""

    name: str
    handles: list[str]


class Posted(Report):
    """A post and its recipients. `duplicate` means that its key was used before: nothing is new."""

    event: int
    channel: Role
    title: str
    recipients: list[str]
    skipped: list[Skip]
    mentions: list[Mention]
    duplicate: bool


class _Addressing(Struct):
    """The `data` of a post's event, stored so that a repeated post returns the same result."""

    role: str | None
    mentions: list[Mention]
    recipients: list[str]
    skipped: list[Skip]


def post(
    context: Context,
    body: str,
    *,
    kind: PostKind = "chat",
    role: str | None = None,
    reply_to: int | None = None,
    key: str | None = None,
) -> Posted:
    """Post to the channel for `kind`. With a `key`, repeating the post has no effect."""
    with open_workspace(context) as (tx, caller):
        role = _validate_role(kind, role)
        rule = RULES[kind]
        require_can_post(caller, rule.role)
        _validate_post(tx, body, reply_to, key)
        duplicate = _find_duplicate(tx, caller, key, (kind, body, reply_to, role))
        if duplicate:
            event, addressing = duplicate
        else:
            addressing, to = _address(tx, caller, body, kind, role)
            _warn_if_author_left_out(tx, caller, reply_to, to)
            data = to_builtins(addressing)
            event = append_event(
                tx, caller, rule.role, kind, body, to=to, reply_to=reply_to, key=key, data=data
            ).event
    title = next(channel.title for channel in tx.contract.channels if channel.role == rule.role)
    return Posted(
        event=event,
        channel=rule.role,
        title=title,
        recipients=addressing.recipients,
        skipped=addressing.skipped,
        mentions=addressing.mentions,
        duplicate=bool(duplicate),
        findings=tx.findings,
    )


def _validate_role(kind: PostKind, role: str | None) -> str | None:
    if kind not in RULES:
        hint = f"{did_you_mean(kind, RULES)}The kinds are {', '.join(RULES)}."
        raise BadInput("usage", f"'{kind}' is not a kind of post.", hint)
    if (RULES[kind].audience == "role") != (role is not None):
        message = "A case needs a role, and no other kind of post takes one."
        raise BadInput("usage", message, "Pass both `--kind case --role ROLE`, or neither.")
    return None if role is None else validate_roles([role])[0]


def _validate_post(tx: Transaction, body: str, reply_to: int | None, key: str | None) -> None:
    validate_body(body, MAX_POST_BYTES)
    if key is not None and not (0 < len(key) <= MAX_KEY_CHARACTERS and key.isprintable()):
        message = f"A key must be one line of 1 to {MAX_KEY_CHARACTERS} characters."
        raise BadInput("key-invalid", message, "Use a short one, such as a task's id.")
    if reply_to is not None and not find_event(tx, reply_to):
        raise NotFound(
            "event-unknown", f"There is no event {reply_to}.", Hint("See ", wsctl("chat log"), ".")
        )


def _find_duplicate(
    tx: Transaction, caller: Caller, key: str | None, content: tuple[object, ...]
) -> tuple[int, _Addressing] | None:
    query = "SELECT * FROM events WHERE key = ? AND agent IS ?"
    row = tx.db.execute(query, (key, caller.agent and caller.agent.key)).fetchone()
    if row is None:
        return None
    event = event_from(row)
    if (event.kind, event.body, event.reply_to, event.data.get("role")) != content:
        message = f"The key '{key}' was used for another post, event {event.event}."
        raise BadInput("key-conflict", message, "Use a different key for this post.")
    return event.event, convert(event.data, _Addressing)


def _address(
    tx: Transaction, caller: Caller, body: str, kind: PostKind, role: str | None
) -> tuple[_Addressing, list[Session]]:
    names = mentions_in(body, lambda name: resolve_sessions(tx, name) is not None)
    named = {name: _resolve_mention(tx, name) for name in names}
    mentioned = {session.handle: session for found in named.values() for session in found}
    rule = RULES[kind]
    audience = _audience(tx, rule.audience, mentioned if named else None, role)
    to = [session for session in audience if session.handle != caller.name]
    reasons = {session.handle: why_not_delivered(tx, session, rule.role) for session in to}
    for handle, session in mentioned.items():
        reason_if_excluded = why_not_delivered(tx, session, rule.role) or "role-missing"
        reasons.setdefault(handle, "self" if handle == caller.name else reason_if_excluded)
    reasons |= {name: "no-session" for name, found in named.items() if not found}
    mentions = [Mention(name, [s.handle for s in found]) for name, found in named.items()]
    recipients = [handle for handle, reason in reasons.items() if reason is None]
    skipped = [Skip(handle, reason) for handle, reason in reasons.items() if reason]
    return _Addressing(role, mentions, recipients, skipped), to


def _warn_if_author_left_out(
    tx: Transaction, caller: Caller, reply_to: int | None, to: list[Session]
) -> None:
    original = find_event(tx, reply_to) if reply_to else None
    author = find_session(tx, original.sender) if original else None
    reached = {caller.name, *(session.handle for session in to)}
    if author and not author.has_ended and author.handle not in reached:
        message = f"{author.handle} wrote #{reply_to}, but does not receive this reply"
        hint = f"To reach it, mention @{author.handle}."
        tx.findings.append(Finding("author-not-told", "warning", None, message, hint))


def _audience(
    tx: Transaction, audience: Audience, mentioned: dict[str, Session] | None, role: str | None
) -> list[Session]:
    if audience == "mentioned" or (audience == "mentioned-or-everyone" and mentioned is not None):
        return list((mentioned or {}).values())
    present = present_sessions(tx)
    if role is None:
        return present
    if not (holders := [session for session in present if role in session.agent.roles]):
        hint = did_you_mean(role, (known for session in present for known in session.agent.roles))
        message = f"no session has the role '{role}', so the case is only in the log"
        tx.findings.append(
            Finding(
                "role-unheld",
                "warning",
                None,
                message,
                Hint(f"{hint}See ", wsctl("agents list"), "."),
            )
        )
    return holders


def _resolve_mention(tx: Transaction, name: str) -> list[Session]:
    sessions = resolve_sessions(tx, name)
    if sessions is None:
        raise NotFound(
            "mention-unknown",
            f"No agent or session is named '{one_line(name, 100)}', so nothing was posted.",
            Hint(
                suggest_name(tx, name),
                wsctl("agents list"),
                " shows who is here. An @ in backticks is not a mention.",
            ),
        )
    return sessions
