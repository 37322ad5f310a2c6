"""The options of every command that can infer dependencies from package files."""

from enum import StrEnum
from typing import Annotated, cast

import typer

from wsctl_graph.model import Inference
from wsctl_manifests.packages.scopes import DEFAULT_SCOPES, SCOPES, Scope

_ScopeChoice = StrEnum("_ScopeChoice", SCOPES)  # type: ignore[misc]

Infer = Annotated[
    bool,
    typer.Option("--infer", help="Add unadopted git repos, and dependencies from package files."),
]
Dev = Annotated[bool, typer.Option("--dev", help="Also infer development dependencies.")]
Scopes = Annotated[
    list[_ScopeChoice] | None,
    typer.Option("--scope", metavar="SCOPE", help="Also infer this scope: ci or dev."),
]
Packages = Annotated[
    bool, typer.Option("--packages", help="Infer a node for each member of a monorepo.")
]


def inference(
    infer: bool, dev: bool = False, scopes: Scopes = None, packages: bool = False
) -> Inference | None:
    """Combine the options. Each of the other three implies `--infer`."""
    if not (infer or dev or scopes or packages):
        return None
    added = {cast(Scope, scope.value) for scope in scopes or ()}
    if dev:
        added.add("dev")
    return Inference(scopes=DEFAULT_SCOPES | added, packages=packages)
