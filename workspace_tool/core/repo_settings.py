"""The declaration of the settings in a repo's `config.json`.

To add a setting, add a field. `wsctl config` and the reference page are derived from these classes.
Each feature reads its own section from `repo.config.top`, so a mistake in one stops no other.
"""

from dataclasses import field
from typing import Literal

from wsctl_graph.settings import Switches, section, setting


@section
class AgentSettings:
    """The policy for this repo's agents in a workspace."""

    messaging: bool = setting(False, "Whether its agents send and receive direct messages.")
    defaults: Switches = field(default_factory=Switches)
    profiles: dict[str, Switches] = field(default_factory=dict)
    overridable: tuple[Literal["enabled", "listening", "reply"], ...] = setting(
        (), "The switches that an override may turn on."
    )


@section
class RequestSettings:
    """How this repo treats the requests that it receives."""

    accept: Literal["any", "mutual"] = setting(
        "any", "`any`, or `mutual` to accept requests only from repos that it declares."
    )
    dispatch: bool = setting(
        True, "`false` keeps agents from being started in this repo for its mail."
    )


@section
class TestingSettings:
    """How `wsctl test` treats this repo. Each command is a line for the system's shell."""

    command: str = setting("", "The command that runs its tests, in place of the guess.")
    install: str = setting("", "The command that installs what it needs, in place of the guess.")
    build: str = setting("", "The command that builds it, in place of the guess.")
    copy: tuple[str, ...] = setting((), "Ignored files that its tests need, such as `.env`.")
    link: str = setting("", "A command that links a provider for which wsctl has no method.")
    skip: bool = setting(False, "`true` keeps this repo from being tested.")


@section
class RepoSettings:
    """The part of `config.json` that `wsctl config` can change."""

    agents: AgentSettings = field(default_factory=AgentSettings)
    requests: RequestSettings = field(default_factory=RequestSettings)
    test: TestingSettings = field(default_factory=TestingSettings)
