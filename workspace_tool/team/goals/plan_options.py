"""The `wsctl` key of a plan or task, and the targets of request tasks."""

from typing import NamedTuple

from workspace_tool.core.context import Context
from workspace_tool.team.model.contract import Contract
from wsctl_graph.routes.errors import route_finding
from wsctl_manifests.base.errors import BadInput, did_you_mean
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.documents.fields import Field, normalize_key
from wsctl_manifests.repo.info import RepoInfo


def read_options(field: Field, *names: str) -> dict[str, bool]:
    """Return the options that are set. Any other key is an error: a typo could skip a review."""
    options = {}
    for key, value in field.entries():
        if (name := normalize_key(key)) not in names:
            hint = f"{did_you_mean(key, names)}The options here are: {', '.join(names)}."
            value.add_error("is not an option", hint)
        elif (flag := value.flag()) is not None:
            options[name] = flag
    return options


class Sender(NamedTuple):
    """The repo that sends a plan's requests. It is None for a plan compiled outside any repo."""

    context: Context
    repo: RepoInfo | None

    def validate_target(self, contract: Contract, name: str) -> str:
        """Return the name of a declared repo outside the workspace, or raise `BadInput`."""
        if not name:
            hint = Hint("Set `repo` on the task to a repo from ", wsctl("destinations"), ".")
            raise BadInput("plan-invalid", "It is a request, and names no repo.", hint)
        if self.repo is None:
            message = "It is a request, which is sent from the repo where the plan is compiled."
            raise BadInput("plan-invalid", message, "Compile it in a repo, or name one with -C.")
        route = self.context.router.route(self.repo, name)
        if (route.target is None and contract.member(name)) or (
            route.target and self.repo.is_workspace_peer(route.target)
        ):
            message = f"It is a request to {name}, which is in the workspace."
            raise BadInput(
                "plan-invalid", message, "Remove `request`, so that its agents claim it."
            )
        finding = route_finding(route, self.context.router)
        if finding and route.status == "target-undeclared":
            raise BadInput(
                "target-undeclared",
                f"Its request cannot be sent: {finding.message}.",
                finding.full_hint,
            )
        return route.name
