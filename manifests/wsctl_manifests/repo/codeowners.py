"""CODEOWNERS, as GitHub and GitLab each read it."""

import re
from collections import defaultdict
from typing import NamedTuple

SECTION = re.compile(r"^[ \t]*+\^?\[([^\]\n]++)\](?:\[[\d ]*+\])?(?=\s|$)(.*)", re.MULTILINE)

_ENTRY = re.compile(r"((?:\\.|\S)++)(.*)")
_OWNER = re.compile(r"@[\w.-]++(?:/[\w.-]++)*+|[^@\s]++@[\w.-]++")
_GITLAB_OWNER = re.compile(rf"@@\w++|{_OWNER.pattern}")
_MAX_WILDCARDS = 12  # Matching time grows exponentially with their number.


class _Rule(NamedTuple):
    pattern: str
    owners: list[str]


def github_owners(rules: str, file: str) -> list[str]:
    """Return the owners in the last valid line that matches. Invalid lines are skipped."""
    for line in reversed(rules.splitlines()):
        entry = _ENTRY.match(re.split(r"(?:^|\s)#", line)[0].strip())
        if not entry or entry[1].startswith("!") or re.search(r"(?<!\\)\[", entry[1]):
            continue
        owners, pattern = entry[2].split(), entry[1]
        glob = pattern.strip("/") if "/" in pattern.rstrip("/") else f"**/{pattern.rstrip('/')}"
        # A pattern also covers what is inside a folder, except that `docs/*` goes one level down.
        globs = [f"{glob}/**"] * (not pattern.endswith("/*")) + [glob] * (not pattern.endswith("/"))
        if all(map(_OWNER.fullmatch, owners)) and any(_matches(one, file) for one in globs):
            return owners
    return []


def gitlab_owners(rules: str, file: str) -> list[str]:
    """Return the owners from every section. In each, the last match wins unless `!` excludes it."""
    sections: dict[str, list[_Rule]] = defaultdict(list)
    name = ""
    defaults: list[str] = []
    for line in map(str.strip, rules.splitlines()):
        if heading := SECTION.match(line):
            name, defaults = heading[1].strip().lower(), _gitlab_names(heading[2])
        elif not line.startswith("#") and (entry := _ENTRY.match(line)):
            owners = _gitlab_names(entry[2]) if entry[2].strip() else defaults
            sections[name].append(_Rule(entry[1], owners))
    found: list[str] = []
    for section in sections.values():
        matching = [rule for rule in section if _matches(_gitlab_glob(rule.pattern), file)]
        if matching and not any(rule.pattern.startswith("!") for rule in matching):
            found += matching[-1].owners
    return list(dict.fromkeys(found))


def _gitlab_names(text: str) -> list[str]:
    """GitLab has no comments at the end of a line. It picks out whatever looks like an owner."""
    return [word for word in re.split(r"[\s,]+", text) if _GITLAB_OWNER.fullmatch(word)]


def _gitlab_glob(pattern: str) -> str:
    pattern = pattern.removeprefix("!")
    glob = pattern[1:] if pattern.startswith("/") else f"**/{pattern}"
    return f"{glob}**/*" if pattern.endswith("/") else glob


def _matches(glob: str, file: str) -> bool:
    parts = glob.split("/")
    if set(parts) <= {"**", "*"} and parts[0] == "**" and parts.count("*") < 2:
        return True
    literals = re.split(r"[*?/]", re.split(r"[\[\\]", glob)[0])
    literals += (part for part in parts if not re.search(r"[*?[\\]", part))
    if not all(part in file for part in literals) or glob.count("*") > _MAX_WILDCARDS:
        return False
    from wcmatch.glob import DOTGLOB, FORCEUNIX, GLOBSTAR, globmatch

    return globmatch(file, glob, flags=GLOBSTAR | DOTGLOB | FORCEUNIX)
