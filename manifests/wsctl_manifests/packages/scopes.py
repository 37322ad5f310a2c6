"""When a dependency is needed."""

from typing import Literal, get_args

Scope = Literal["runtime", "build", "deploy", "ci", "dev"]
"""When a dependency is needed, in order of importance."""

SCOPES: tuple[Scope, ...] = get_args(Scope)
DEFAULT_SCOPES: frozenset[Scope] = frozenset({"runtime", "build", "deploy"})
