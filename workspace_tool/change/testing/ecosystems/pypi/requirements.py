"""Read what a project's tests require from the settings of Poetry, PDM, uv, Hatch and tox."""

import configparser
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement

from wsctl_manifests.packages.versions.base import numbers_of, raised, spell

TEST_GROUPS = ("tests", "test", "testing", "dev")


def choose_group(names: Iterable[str]) -> list[str]:
    """Return the best name for the tests' requirements. `dev` often adds much that is unneeded."""
    return [name for name in TEST_GROUPS if name in names][:1]


def listed_by_tools(project: Path, pyproject: dict[str, Any]) -> list[str]:
    """Return the first tool's list for the tests, and tox's, as arguments for `uv pip install`.

    A line that only the tool itself understands is left out.
    """
    tool = pyproject.get("tool", {})
    pdm = tool.get("pdm", {}).get("dev-dependencies", {})
    hatch = tool.get("hatch", {}).get("envs", {})
    environments = [hatch.get(name, {}) for name in ("hatch-test", *TEST_GROUPS, "default")]
    lists = [
        list(_from_poetry(tool.get("poetry", {}))),
        *(pdm[name] for name in choose_group(pdm)),
        tool.get("uv", {}).get("dev-dependencies", []),
        *([*e.get("dependencies", ()), *e.get("extra-dependencies", ())] for e in environments),
    ]
    lines = [*next(filter(None, lists), []), *_tox_setting(project, "deps")]
    return [word for line in lines for word in _as_argument(project, line)]


def tox_extras(project: Path) -> list[str]:
    """Return the extras with which tox installs the project for its tests."""
    lines = [line for line in _tox_setting(project, "extras") if re.fullmatch(r"[\w., -]+", line)]
    return " ".join(lines).replace(",", " ").split()


def _tox_setting(project: Path, key: str) -> list[str]:
    """Return the lines that apply to the first environment that is named after a Python."""
    parser = configparser.RawConfigParser(strict=False, inline_comment_prefixes=("#",))
    with suppress(configparser.Error, UnicodeError):
        parser.read(project / "tox.ini", encoding="utf-8-sig")
        sections = [name for name in parser.sections() if re.match(r"testenv:py3?\{", name)]
        for section in (*sections[:1], "testenv"):
            if parser.has_option(section, key):
                return parser.get(section, key).splitlines()
    return []


def _as_argument(project: Path, line: str) -> list[str]:
    file = re.fullmatch(r"-r ?(?:\{toxinidir\}/)?([\w./-]+)", line)
    if file and (project / file[1]).is_file():
        return [f"--requirements={file[1]}"]
    with suppress(InvalidRequirement):
        return [] if Requirement(line).url else [line]
    return []


def _from_poetry(poetry: dict[str, Any]) -> Iterator[str]:
    groups = {
        name: group.get("dependencies", {}) for name, group in poetry.get("group", {}).items()
    }
    groups["dev"] = poetry.get("dev-dependencies", {}) | groups.get("dev", {})
    for name, value in groups[choose_group(groups)[0]].items():
        # A list has a range for each Python, and uv finds a version that fits this one.
        entry = value[0] | {"version": "*", "python": ""} if isinstance(value, list) else value
        entry = entry if isinstance(entry, dict) else {"version": entry}
        # What has a source or a path of its own must not be looked for on the usual index.
        if "version" in entry and "source" not in entry and not entry.get("python"):
            marker = f"; {entry['markers']}" if "markers" in entry else ""
            extras = ",".join(entry.get("extras", ()))
            yield f"{name}[{extras}]{_standard_range(entry['version'])}{marker}"


def _standard_range(constraint: str) -> str:
    """Spell one of Poetry's ranges as PEP 440 does. One that it cannot spell admits anything."""
    series = re.fullmatch(r"([~^]) ?(\d+(?:\.\d+)*)", constraint)
    if series:
        numbers = numbers_of(series[2])
        first_not_zero = next((at for at, number in enumerate(numbers) if number), len(numbers) - 1)
        position = first_not_zero if series[1] == "^" else min(1, len(numbers) - 1)
        return f">={series[2]},<{spell(raised(numbers, position))}"
    if re.search(r"[|^]|~(?!=)|^\*", constraint):
        return ""
    return f"=={constraint}" if constraint[:1].isdigit() else constraint
