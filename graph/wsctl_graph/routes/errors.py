"""The message and hint for each status of a broken route. Every command uses these."""

import bisect
import os
from collections.abc import Callable

from wsctl_graph.router import Route, Router, Status
from wsctl_manifests.base.errors import closest_match, did_you_mean
from wsctl_manifests.base.findings import Finding, first_error
from wsctl_manifests.base.hints import Hint, SuggestedCommand, wsctl
from wsctl_manifests.repo.declarations import relative_path
from wsctl_manifests.repo.info import RepoInfo

_Reason = tuple[str, str]
_MAX_NAMES_COMPARED = 200


def route_finding(route: Route, router: Router) -> Finding | None:
    """Return a finding at the declaration of a route, or None if its status is `ok`."""
    if route.status == "ok":
        return None
    message, hint = _REASONS[route.status](route, router)
    declared = next(iter(route.broken_paths if not route.target else ()), None)
    declared = declared or next(iter(route.declarations), None)
    file, line = (declared.file, declared.line) if declared else (None, None)
    return Finding(route.status, "error", route.source.id, message, hint, file=file, line=line)


def declare_command(target: RepoInfo, router: Router, acting: RepoInfo) -> SuggestedCommand:
    """Return the command that declares `target` in the repo `acting`."""
    is_found_by_id = list(router.scan.by_name(target.id)) == [target]
    path = [] if is_found_by_id else [relative_path(target.path, acting.path)]
    return wsctl("peers add", target.id, *path, folder=acting.path)


def _undeclared(route: Route, router: Router) -> _Reason:
    source = route.source
    listing = Hint(wsctl("destinations", folder=source.path), " lists what it can reach.")
    if route.is_external:
        return f"'{route.name}' is an external provider, not a repo", listing
    if route.is_self:
        return f"{source.id} cannot send to itself", "File it with `--scope local`."
    message = f"{source.id} does not declare '{route.name}'"
    if error := first_error(source.file_findings):
        return f"{message} in the readable part of its files ({error.describe()})", error.hint
    if route.target:
        command = declare_command(route.target, router, source)
        return message, Hint("Its owner can declare it: ", command, ".")
    declared = [known.name for known in router.routes(source)]
    guess = did_you_mean(route.name, declared) or did_you_mean(route.name, _ids(route, router))
    return message, Hint(guess, listing)


def _mutual_required(route: Route, router: Router) -> _Reason:
    assert route.target
    who = "this tree" if router.settings.require_mutual else route.name
    return (
        f"{who} requires mutual declarations, and {route.name} does not declare {route.source.id}",
        Hint(
            "Its owner can declare it: ", declare_command(route.source, router, route.target), "."
        ),
    )


def _unresolved(route: Route, router: Router) -> _Reason:
    guess = closest_match(route.name, _ids(route, router), cutoff=0.75)
    return (
        f"no repo in the tree is called '{route.name}'",
        Hint(
            f"Did you mean '{guess}'? " if guess else "",
            "Correct the name, or give its path: ",
            _path_command(route),
            ". `wsctl explain target-unresolved` has more.",
        ),
    )


def _ambiguous(route: Route, router: Router) -> _Reason:
    paths = ", ".join(router.scan.relative(repo.path) for repo in route.candidates[:5])
    return (
        f"{len(route.candidates)} repos are called '{route.name}': {paths}",
        Hint("Choose one with ", _path_command(route), ", or change one id."),
    )


def _path_command(route: Route) -> SuggestedCommand:
    return wsctl("peers add", route.name, "PATH", folder=route.source.path, complete=False)


def _unreachable(route: Route, router: Router) -> _Reason:
    declared = route.broken_paths[0]
    message = f"the path to {route.name}, {declared.path}, cannot be reached"
    if declared.is_for_another_system:
        return message, "That path is for another system. A relative path works on all of them."
    if len(router.scan.by_name(route.name)) == 1 and declared.field:
        return (
            message,
            Hint(
                "The repo seems to have moved: ", wsctl("audit routing --fix"), " updates the path."
            ),
        )
    return message, "Restore the repo at that path, or correct the path."


def _not_prd(route: Route, _: Router) -> _Reason:
    declared = route.broken_paths[0]
    adopt = wsctl("init .", folder=os.path.normpath(declared.folder(route.source.path)))
    return (
        f"the path to {route.name}, {declared.path}, is not a repo",
        Hint("Correct the path, or adopt that folder with ", adopt, "."),
    )


def _id_mismatch(route: Route, _: Router) -> _Reason:
    found = route.candidates[0].id
    return (
        f"the path to {route.name}, {route.broken_paths[0].path}, leads to the repo '{found}'",
        f"Correct the path or the name, or add '{route.name}' to the aliases of {found}.",
    )


def _no_inbox(route: Route, _: Router) -> _Reason:
    assert route.target
    create = wsctl("init", folder=route.target.path)
    return f"{route.name} has no inbox yet", Hint("Create it with ", create, ".")


def _unreadable(route: Route, router: Router) -> _Reason:
    assert route.target
    error = first_error(route.target.file_findings)
    assert error
    file = router.scan.relative(error.file or route.target.path)
    return f"{route.name} has a broken file, {file}: {error.message}", error.hint


def _ids(route: Route, router: Router) -> list[str]:
    """Return the ids to check for a typo. In a large tree, only those that sort near the name."""
    repos = router.scan.repos
    middle = bisect.bisect(repos, route.name.casefold(), key=lambda repo: repo.key)
    reach = _MAX_NAMES_COMPARED if len(repos) <= _MAX_NAMES_COMPARED else 5
    return [repo.id for repo in repos[max(0, middle - reach) : middle + reach]]


_REASONS: dict[Status, Callable[[Route, Router], _Reason]] = {
    "target-undeclared": _undeclared,
    "mutual-required": _mutual_required,
    "target-unresolved": _unresolved,
    "target-ambiguous": _ambiguous,
    "target-unreachable": _unreachable,
    "target-not-prd": _not_prd,
    "target-id-mismatch": _id_mismatch,
    "target-no-inbox": _no_inbox,
    "target-unreadable": _unreadable,
}
