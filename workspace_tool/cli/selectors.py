"""The selector options, which several commands share."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import typer

from workspace_tool.change.selectors import Selectors
from workspace_tool.cli.inference_options import Dev, Infer, Packages, Scopes, inference

R = TypeVar("R")

Since = Annotated[
    str | None,
    typer.Option("--since", metavar="REF", help="Compare with REF, not with the default branch."),
]


def _names(flag: str, metavar: str, help: str) -> tuple[Any, None]:
    return Annotated[list[str] | None, typer.Option(flag, metavar=metavar, help=help)], None


def _switch(flag: str, help: str) -> tuple[Any, bool]:
    return Annotated[bool, typer.Option(flag, help=help)], False


_OPTIONS: dict[str, tuple[Any, Any]] = {
    "all": _switch("--all", "Select every repo."),
    "only": _names("--only", "REPO", "Select REPO."),
    "workspace": _names("--workspace", "NAME", "Select the repos of a workspace."),
    "owner": _names("--owner", "NAME", "Select the repos of an owner."),
    "dependents_of": _names("--dependents-of", "REPO", "Select REPO and what depends on it."),
    "dependencies_of": _names("--dependencies-of", "REPO", "Select REPO and what it depends on."),
    "affected": _switch("--affected", "Select what changed, and the repos that it affects."),
    "change": _switch("--change", "Select the members of the change, on its branch."),
    "since": (Since, None),
}
_INFERENCE_OPTIONS: dict[str, tuple[Any, Any]] = {
    "infer": (Infer, None),
    "dev": (Dev, False),
    "scopes": (Scopes, None),
    "packages": (Packages, False),
}


def with_selectors(function: Callable[..., R]) -> Callable[..., R]:
    """Replace a command's second parameter, a `Selectors`, with one option for each field."""
    signature = inspect.signature(function)
    context, _, *own = signature.parameters.values()
    keyword = inspect.Parameter.KEYWORD_ONLY
    options = [
        inspect.Parameter(name, keyword, annotation=annotation, default=default)
        for name, (annotation, default) in (_OPTIONS | _INFERENCE_OPTIONS).items()
    ]

    @functools.wraps(function)
    def run(context: object, **arguments: Any) -> R:
        given = {name: value for name in _OPTIONS if (value := arguments.pop(name)) is not None}
        infer = inference(**{name: arguments.pop(name) for name in _INFERENCE_OPTIONS})
        return function(context, Selectors(**given, infer=infer), **arguments)

    parameters = [context, *options, *(parameter.replace(kind=keyword) for parameter in own)]
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return run
