"""Validate agent and role names, assign session handles, and resolve mentions."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable

from workspace_tool.team.store.agents import Agent, find_agent
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.sessions import Session, find_session, present_sessions
from wsctl_manifests.base.errors import BadInput, did_you_mean
from wsctl_manifests.base.text import normalize_name, one_line
from wsctl_manifests.repo.identity import id_problem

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
# Only ASCII before the @ makes it an email address: some languages put no space before a mention.
_MENTION = re.compile(r"(?<![A-Za-z0-9_\\])@([^\W_][^\s@]*)")
_MAX_MENTION_CHARACTERS = 120
# Besides the wide characters of Chinese, Japanese and Korean, these put no space after a name.
_UNSPACED_SCRIPTS = ("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")


def validate_name(name: str, label: str = "an agent's name") -> str:
    """Return the name if it can be mentioned. Otherwise raise `BadInput`."""
    name = name.strip()
    problem = "the name is reserved" if normalize_name(name) in _RESERVED else id_problem(name)
    if problem:
        message = f"'{one_line(name, 60)}' cannot be {label}: {problem}."
        raise BadInput("name-invalid", message, "Choose another.")
    return name


def validate_roles(roles: Iterable[str]) -> tuple[str, ...]:
    """Return the roles normalized and sorted, or raise `BadInput`."""
    checked = sorted({normalize_name(validate_name(role, "a role")) for role in roles})
    if len(checked) > MAX_ROLES:
        raise BadInput("name-invalid", f"The limit is {MAX_ROLES} roles.", "Pass fewer.")
    return tuple(checked)


def next_handle(tx: Transaction, agent: Agent) -> str:
    """Return an unused handle: `tamsin-alpha` to `tamsin-omega`, then `tamsin-alpha2`."""
    [used] = tx.db.execute("SELECT count(*) FROM sessions WHERE agent = ?", (agent.key,)).fetchone()
    while True:
        cycle, letter = divmod(used, len(_LETTERS))
        handle = f"{agent.name}-{_LETTERS[letter]}{cycle + 1 if cycle else ''}"
        if not (find_session(tx, handle) or find_agent(tx, handle) or tx.contract.member(handle)):
            return handle
        used += 1


def resolve_sessions(tx: Transaction, name: str) -> list[Session] | None:
    """Return the session with this handle or id, or an agent's sessions. None if unknown."""
    if session := find_session(tx, name):
        return [session]
    agent = find_agent(tx, name)
    return present_sessions(tx, agent) if agent else None


def suggest_name(tx: Transaction, name: str) -> str:
    """Return the first sentence of the hint for an unknown name."""
    present = present_sessions(tx)
    if member := tx.contract.member(name):
        handles = ", ".join(
            session.handle for session in present if session.agent.repo == member.id
        )
        return f"{member.id} is a repo. Working there now: {handles or 'no one'}. "
    return did_you_mean(name, (known for s in present for known in (s.handle, s.agent.name)))


def mentions_in(body: str, is_known: Callable[[str], bool] = lambda _: False) -> list[str]:
    """Return the unique names after `@`. Code in backticks and `@scope/package` are ignored.

    In a script that is written without spaces, a mention ends after the longest known name.
    """
    names: dict[str, str] = {}
    prose = _EMPHASIS.sub(r" \2 ", _URL.sub(" ", _CODE.sub(" ", body)))
    for word in _MENTION.findall(prose):
        name = "".join(itertools.takewhile(_is_in_name, word))
        name = _known_prefix(name, is_known) or name
        if not re.match(r"/\w", word[len(name) :]):
            name = name.rstrip(".")
            names.setdefault(normalize_name(name), name)
    return list(names.values())


def _known_prefix(text: str, is_known: Callable[[str], bool]) -> str | None:
    if text.isascii() or is_known(text.rstrip(".")):
        return None
    ends = range(min(len(text) - 1, _MAX_MENTION_CHARACTERS), 0, -1)
    prefixes = (text[:end] for end in ends if any(map(_is_unspaced, text[end - 1 : end + 1])))
    return next((prefix for prefix in prefixes if is_known(prefix.rstrip("."))), None)


def _is_unspaced(character: str) -> bool:
    is_east_asian = unicodedata.east_asian_width(character) in ("W", "H")
    return is_east_asian or unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS)


def _is_in_name(character: str) -> bool:
    return id_problem(f"a{character}a") is None
