"""Determine a command's workspace, and whether the embedded runtime serves it."""

from workspace_tool.core.context import Context
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.findings import first_error
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name


def workspace_of(context: Context) -> str:
    """Return the current repo's workspace. Outside a repo, return the tree's only workspace."""
    if context.current_repo is None:
        names = {normalize_name(repo.workspace) for repo in context.scan.repos if repo.workspace}
        embedded = {name for name in names if _is_embedded(context, name)}
        if len(candidates := embedded or names) == 1:
            return candidates.pop()
    repo = context.repo
    if repo.workspace:
        return repo.workspace
    if error := first_error(repo.manifest.findings):
        raise BadInput(error.code, error.describe(), error.hint)
    raise Refused(
        "no-substrate",
        f"{repo.id} is in no workspace.",
        Hint(
            "Put it in one with ",
            wsctl("init --workspace NAME", complete=False),
            ", then run ",
            wsctl("config set workspaces.NAME.substrate embedded", complete=False),
            ".",
        ),
    )


def embedded_workspace(context: Context) -> str:
    """Return the workspace if its substrate is `embedded`. Otherwise raise `Refused`."""
    workspace = workspace_of(context)
    settings = context.settings.workspace(workspace)
    if settings.substrate == "embedded":
        return workspace
    if settings.substrate == "external":
        hint = settings.chat_hint or Hint(
            "Use that system, or ", wsctl("messages send", complete=False), "."
        )
        message = f"The workspace {workspace} uses an external substrate; do not retry."
        raise Refused("unsupported-on-this-substrate", message, hint)
    add = wsctl("config set", f"workspaces.{workspace}.substrate", "embedded")
    hint = Hint("Its owner can add one: ", add, ". Requests need none.")
    raise Refused("no-substrate", f"The workspace {workspace} has no substrate.", hint)


def _is_embedded(context: Context, workspace: str) -> bool:
    return context.settings.workspace(workspace).substrate == "embedded"
