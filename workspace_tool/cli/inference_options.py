"""The options of every command that can infer dependencies from package files."""

from enum import StrEnum
from typing import Annotated, Literal, cast

import typer

from wsctl_graph.model import Inference
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.packages.scopes import DEFAULT_SCOPES, SCOPES, Scope

_ScopeChoice = StrEnum("_ScopeChoice", SCOPES)  # type: ignore[misc]

Infer = Annotated[
    bool | None,
    typer.Option(
        "--infer/--no-infer",
        help="Read package files and include git repos that are not adopted. "
        "Questions about dependencies do so by default.",
        show_default=False,
    ),
]
Dev = Annotated[bool, typer.Option("--dev", help="Follow development dependencies like any other.")]
Scopes = Annotated[
    list[_ScopeChoice] | None,
    typer.Option("--scope", metavar="SCOPE", help="Follow this scope too: ci or dev."),
]
Packages = Annotated[
    bool, typer.Option("--packages", help="Count each package of a monorepo as a repo.")
]


def inference(
    infer: bool | None, dev: bool = False, scopes: Scopes = None, packages: bool = False
) -> Inference | Literal[False] | None:
    """Combine the options. Each of the other three implies `--infer`."""
    if infer is False and (dev or scopes or packages):
        message = "--dev, --scope and --packages need the package files, which --no-infer skips."
        raise BadInput("usage", message, "Leave out --no-infer.")
    if not (infer or dev or scopes or packages):
        return None if infer is None else False
    added = {cast(Scope, scope.value) for scope in scopes or ()}
    if dev:
        added.add("dev")
    return Inference(scopes=DEFAULT_SCOPES | added, packages=packages)
