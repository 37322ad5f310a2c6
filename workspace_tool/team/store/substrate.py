"""Determine a command's workspace, and whether the embedded runtime serves it."""

from workspace_tool.core.context import Context
from wsctl_manifests.base import shell
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.findings import first_error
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
        f"Put it in one with `wsctl init --workspace NAME`, then run `{_setup_command('NAME')}`.",
    )


def embedded_workspace(context: Context) -> str:
    """Return the workspace if its substrate is `embedded`. Otherwise raise `Refused`."""
    workspace = workspace_of(context)
    settings = context.settings.workspace(workspace)
    if settings.substrate == "embedded":
        return workspace
    if settings.substrate == "external":
        hint = settings.chat_hint or "Use that system, or `wsctl messages send`."
        message = f"The workspace {workspace} uses an external substrate; do not retry."
        raise Refused("unsupported-on-this-substrate", message, hint)
    hint = f"Its owner can add one: `{_setup_command(workspace)}`. Requests need none."
    raise Refused("no-substrate", f"The workspace {workspace} has no substrate.", hint)


def _is_embedded(context: Context, workspace: str) -> bool:
    return context.settings.workspace(workspace).substrate == "embedded"


def _setup_command(workspace: str) -> str:
    return shell.join(["wsctl", "config", "set", f"workspaces.{workspace}.substrate", "embedded"])
