"""The settings in a repo's `config.json` that `wsctl config` can change."""

from typing import Any

from workspace_tool.core.settings import parse_list
from wsctl_graph.settings import Switches
from wsctl_manifests.base.errors import BadInput

SWITCHES = Switches.__struct_fields__
_FLAG = (True, False)
_LISTS = {("agents", "overridable")}

REPO_SETTINGS: dict[tuple[str, ...], tuple[Any, ...]] = {
    ("agents", "messaging"): _FLAG,
    **{("agents", "defaults", switch): _FLAG for switch in SWITCHES},
    **{("agents", "profiles", "NAME", switch): _FLAG for switch in SWITCHES},
    ("agents", "overridable"): SWITCHES,
    ("requests", "accept"): ("any", "mutual"),
    ("requests", "dispatch"): _FLAG,
}
"""The values that each setting allows. `NAME` stands for an agent's name."""


def parse_repo_value(pattern: tuple[str, ...], text: str) -> Any:
    """Convert an argument to a setting's value, or raise `BadInput`."""
    choices = {str(choice).lower(): choice for choice in REPO_SETTINGS[pattern]}
    values = []
    for item in parse_list(text) if pattern in _LISTS else [text]:
        if (word := str(item).strip().lower()) not in choices:
            message = f"{'.'.join(pattern)} cannot be '{item}'."
            raise BadInput("settings-invalid", message, f"Use one of: {', '.join(choices)}.")
        values.append(choices[word])
    return values if pattern in _LISTS else values[0]
