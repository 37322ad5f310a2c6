"""Select repos by owner or workspace, for the audit and the exports."""

from collections.abc import Mapping, Sequence

from wsctl_manifests.base.errors import NotFound, did_you_mean
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name


def filter_by(
    kind: str, wanted: Sequence[str], names_by_repo: Mapping[str, Sequence[str]]
) -> set[str]:
    """Return the keys of `names_by_repo` that have a wanted name. An owner's `@` is optional."""
    known = {_key(name): name for names in names_by_repo.values() for name in names}
    for name in wanted:
        if _key(name) not in known:
            hint = Hint(did_you_mean(name, known.values()), "See ", wsctl("repos"), ".")
            raise NotFound(f"{kind}-unknown", f"No repo has the {kind} '{name}'.", hint)
    keys = set(map(_key, wanted))
    return {repo for repo, names in names_by_repo.items() if not keys.isdisjoint(map(_key, names))}


def _key(name: str) -> str:
    return normalize_name(name.strip().removeprefix("@"))
