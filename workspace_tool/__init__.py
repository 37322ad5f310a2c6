"""wsctl: map a folder of repos, audit it, and carry requests between them.

The names in `__all__` are the public API. Every submodule is internal.
"""

TYPE_CHECKING = False  # `typing` is slow to import, and hooks pass through here.
if TYPE_CHECKING:
    from workspace_tool.api import (
        BadInput,
        Finding,
        NotFound,
        Refused,
        Repo,
        Tree,
        TryAgain,
        Workspace,
        WsctlError,
    )

__all__ = [
    "BadInput",
    "Finding",
    "NotFound",
    "Refused",
    "Repo",
    "Tree",
    "TryAgain",
    "Workspace",
    "WsctlError",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from workspace_tool import api  # Loaded late, because the hooks pass through this module.

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
