"""Choosing repos by owner or workspace, as the audit and the exports do."""

from collections.abc import Mapping, Sequence

from wsctl_manifests.base.errors import NotFound, did_you_mean
from wsctl_manifests.base.text import normalize_name


def filter_by(kind: str, wanted: Sequence[str], held: Mapping[str, Sequence[str]]) -> set[str]:
    """The keys of `held` that have one of the wanted names. An owner's `@` may be left out."""
    known = {_key(name): name for names in held.values() for name in names}
    for name in wanted:
        if _key(name) not in known:
            hint = did_you_mean(name, known.values()) + "See `wsctl repos`."
            raise NotFound(f"{kind}-unknown", f"No repo has the {kind} '{name}'.", hint)
    keys = set(map(_key, wanted))
    return {holder for holder, names in held.items() if not keys.isdisjoint(map(_key, names))}


def _key(name: str) -> str:
    return normalize_name(name.strip().removeprefix("@"))
