"""Names of agents and roles, the handles of sessions, and whom a name reaches."""

import itertools
import re
from collections.abc import Iterable

from workspace_tool.runtime.store.agents import Agent, find_agent
from workspace_tool.runtime.store.database import Transaction
from workspace_tool.runtime.store.sessions import Session, find_session, present_sessions
from wsctl_manifests.base.errors import BadInput, did_you_mean
from wsctl_manifests.base.text import normalize_name, one_line
from wsctl_manifests.identity import id_problem

MAX_ROLES = 16
_RESERVED = ("operator", "anonymous", "wsctl")
_LETTERS = (
    *("alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa"),
    *("lambda", "mu", "nu", "xi", "omicron", "pi", "rho", "sigma", "tau", "upsilon", "phi"),
    *("chi", "psi", "omega"),
)
_CODE = re.compile(r"```.*?```|``[^\n]*?``|`[^`\n]*`", re.DOTALL)
_URL = re.compile(r"://\S+")
_EMPHASIS = re.compile(r"(?<!\w)(_{1,2})(@\S{1,200}?)\1(?!\w)")
# Only an ASCII letter before the @ makes it an address: some scripts put no space there.
_MENTION = re.compile(r"(?<![A-Za-z0-9_\\])@([^\W_][^\s@]*)")


def validate_name(name: str, what: str = "an agent's name") -> str:
    """A name that can be mentioned, or `BadInput`."""
    name = name.strip()
    problem = (
        "wsctl keeps that word for itself"
        if normalize_name(name) in _RESERVED
        else id_problem(name)
    )
    if problem:
        message = f"'{one_line(name, 60)}' cannot be {what}: {problem}."
        raise BadInput("name-invalid", message, "Choose another.")
    return name


def validate_roles(roles: Iterable[str]) -> tuple[str, ...]:
    """Roles as they are stored and compared, or `BadInput`."""
    checked = sorted({normalize_name(validate_name(role, "a role")) for role in roles})
    if len(checked) > MAX_ROLES:
        raise BadInput("name-invalid", f"The limit is {MAX_ROLES} roles.", "Give fewer.")
    return tuple(checked)


def next_handle(tx: Transaction, agent: Agent) -> str:
    """`tamsin-alpha` to `tamsin-omega`, then `tamsin-alpha2`. None is used twice."""
    [used] = tx.db.execute("SELECT count(*) FROM sessions WHERE agent = ?", (agent.key,)).fetchone()
    while True:
        lap, letter = divmod(used, len(_LETTERS))
        handle = f"{agent.name}-{_LETTERS[letter]}{lap + 1 if lap else ''}"
        if not (find_session(tx, handle) or find_agent(tx, handle) or tx.contract.member(handle)):
            return handle
        used += 1


def resolve_sessions(tx: Transaction, name: str) -> list[Session] | None:
    """The one session of a handle or id, or an agent's present ones. None if it is unknown."""
    if session := find_session(tx, name):
        return [session]
    agent = find_agent(tx, name)
    return present_sessions(tx, agent) if agent else None


def suggest_name(tx: Transaction, name: str) -> str:
    """The start of a hint for a name that reaches no one."""
    present = present_sessions(tx)
    if member := tx.contract.member(name):
        there = ", ".join(session.handle for session in present if session.agent.repo == member.id)
        return f"{member.id} is a repo. Working there now: {there or 'no one'}. "
    return did_you_mean(name, (known for s in present for known in (s.handle, s.agent.name)))


def mentions_in(body: str) -> list[str]:
    """The names after `@`, each once. Code in backticks and `@scope/package` are not mentions."""
    names: dict[str, str] = {}
    prose = _EMPHASIS.sub(r" \2 ", _URL.sub(" ", _CODE.sub(" ", body)))
    for word in _MENTION.findall(prose):
        name = "".join(itertools.takewhile(_is_in_name, word))
        if not re.match(r"/\w", word[len(name) :]):
            name = name.rstrip(".")
            names.setdefault(normalize_name(name), name)
    return list(names.values())


def _is_in_name(character: str) -> bool:
    return id_problem(f"a{character}a") is None
