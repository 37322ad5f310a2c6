"""Keep credentials out of the files that git tracks. Whatever writes text there checks it here."""

import functools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from wsctl_manifests.base.errors import Refused
from wsctl_manifests.base.findings import Finding

REFUSAL_HINT = "Remove it and say where to find it. If it is not real, pass --allow-secret."
WARNING_HINT = "Remove it and say where to find it. If it is real and was committed, revoke it."


class _Format(NamedTuple):
    kind: str
    clues: str
    """Lower-case words, one of which every match contains. They spare most sends the pattern."""
    pattern: str
    is_certain: bool = True


# A token can also follow `_`, or the `\n` or `%3D` of escaped text, so `\b` would not do.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-Fa-f]{2}))"
_FORMATS = (
    _Format("a private key", "-----begin", r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY"),
    _Format("an AWS access key", "akia asia", _START + r"(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    _Format(
        "a GitHub token",
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
        _START + r"(?:gh[pousr]_[A-Za-z0-9]{30}|github_pat_\w{30})",
    ),
    _Format("a GitLab token", "glpat- gldt- glrt-", _START + r"gl(?:pat|dt|rt)-[\w-]{20}"),
    _Format("a Slack token", "xox xapp-", _START + r"(?:xox[abprs]|xapp-\d)-[A-Za-z0-9-]{10}"),
    _Format("a Slack webhook", "hooks.slack", r"hooks\.slack\.com/services/T\w{8,}/B\w{8,}/\w{20}"),
    _Format(
        "a registry's token",
        "npm_ pypi- dckr_pat_ hf_",
        _START + r"(?:npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40}|dckr_pat_[\w-]{27}|hf_[A-Za-z0-9]{34})",
    ),
    _Format(
        "an API key",
        "sk- sk_ aiza",
        r"(?<![\w-])(?:sk[-_](?=[\w-]{0,60}\d)[\w-]{20}|AIza[\w-]{35})",
    ),
    _Format(
        "an API key",
        "rk_live_ ya29. accountkey=",
        _START + r"(?:rk_live_\w{20}|ya29\.[\w-]{40}|AccountKey=[A-Za-z0-9+/]{86}==)",
    ),
    _Format(
        "an Authorization header", "basic", r"(?i:authorization\W{1,4}basic) [A-Za-z0-9+/]{20}"
    ),
    _Format("a signed token", "eyj", r"(?<![\w-])eyJ[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{10}"),
    _Format("a bearer token", "bearer", r"\b[Bb]earer (?=[\w.~+/-]{0,60}\d)[\w.~+/-]{20}"),
    # A variable, a usual placeholder and the password of a local server are left for the next one.
    _Format(
        "a password in a URL",
        "://",
        r"://[^\s:/@]{0,80}:(?![$<{*%]|(?i:pass|password|passwd|secret|token|x+)@)[^\s/@]{3,200}@"
        r"(?!(?:localhost|127\.0\.0\.1)(?![\w.-]))",
    ),
    # These also match examples and code.
    _Format("a password in a URL", "://", r"://[^\s:/@]{1,80}:(?![$<{*%])[^\s/@]{3,80}@", False),
    _Format(
        "a password or key",
        "passw secret token key",
        r"(?i:password|passwd|secret|token|(?:api|access|secret)[_-]?key)[\"']? ?[:=] ?[\"'`]?"
        r"(?=[\w+/!@#%-]{0,60}\d)(?=\d{0,60}[A-Za-z])[\w+/!@#%-]{8}",
        False,
    ),
)


class Secret(NamedTuple):
    """A line that seems to hold a credential. It has the kind, and never the text."""

    kind: str
    line: int
    is_certain: bool


def find_secrets(text: str) -> Iterator[Secret]:
    """Yield one secret for each line that has any."""
    lower = text.lower()
    formats = [each for each in _FORMATS if any(clue in lower for clue in each.clues.split())]
    if not formats:
        return
    patterns = [(each, re.compile(each.pattern)) for each in formats]
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        found = next((each for each, pattern in patterns if pattern.search(line)), None)
        if found:
            yield Secret(found.kind, number, found.is_certain)


def check_for_secrets(
    value: object, what: str, *, allow: bool, repo: str | None = None
) -> list[Finding]:
    """Check every string in a value that is about to be written to a tracked file.

    Raise `Refused` for a credential, unless it is allowed. Return a warning for each string that
    has an allowed one, or something that only might be one.
    """
    findings = []
    for place, text in _strings(msgspec.to_builtins(value), what):
        secrets = list(find_secrets(text))
        if not secrets:
            continue
        secret = max(secrets, key=lambda each: each.is_certain)
        line = f"line {secret.line} of " if "\n" in text.strip() else ""
        problem = f"{line}{place} contains what looks like {secret.kind}"
        if secret.is_certain and not allow:
            message = f"Nothing was written, because {problem}, and git tracks the file for it."
            raise Refused("secret-in-text", message, REFUSAL_HINT)
        findings.append(Finding("secret-in-text", "warning", repo, problem, WARNING_HINT))
    return findings


def withhold_secret(text: str) -> str:
    """Return text that cannot be refused, or a remark in its place if it holds a credential."""
    secret = next((each for each in find_secrets(text) if each.is_certain), None)
    return f"[withheld: it contains what looks like {secret.kind}]" if secret else text


def withhold_secrets(value: object) -> Any:
    """Return a result as JSON data, with a remark in place of any prose that has a credential.

    A single word stays, because it may be an id that other values refer to.
    """
    withhold = functools.cache(withhold_secret)

    def clean(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: clean(item) for key, item in part.items()}
        if isinstance(part, list | tuple):
            return [clean(item) for item in part]
        return withhold(part) if isinstance(part, str) and " " in part else part

    return clean(msgspec.to_builtins(value))


def _strings(value: object, what: str, field: str = "") -> Iterator[tuple[str, str]]:
    """Yield each string in JSON data, after a name for it such as "the body of the request"."""
    if isinstance(value, str):
        yield f"the {field} of {what}" if field else what, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _strings(item, what, str(key))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings(item, what, field)
