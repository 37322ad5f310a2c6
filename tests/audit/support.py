"""Random trees, and an oracle that derives their findings from the description alone."""

import itertools
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass

from hypothesis import strategies as st

from tests.support import Sandbox

FOLDERS = ["a", "b", "c", "d", "x/a", "x/e"]
NAMES = ["a", "b", "c", "d", "e", "kit"]
PEER_PATHS = [*FOLDERS, "gone", "plain"]


@dataclass
class Spec:
    folder: str
    pinned: str | None
    aliases: list[str]
    workspace: str
    consumes: list[str]
    provides: list[str]
    peers: dict[str, str]
    inbox: bool
    only_mutual: bool

    @property
    def id(self):
        return self.pinned or self.folder.rpartition("/")[2]

    def answers_to(self, name):
        return name == self.id or name in self.aliases


@st.composite
def trees(draw):
    names = st.sampled_from(NAMES)
    some = st.lists(names, max_size=2, unique=True)
    return [
        Spec(
            folder,
            draw(st.sampled_from([None, None, folder[-1], folder[-1], "kit", "b"])),
            draw(st.sampled_from([[], [], [], ["kit"], ["e"]])),
            draw(st.sampled_from(["", "", "shop", "shop", "sh-op", "bank"])),
            draw(some),
            draw(some),
            draw(st.dictionaries(names, st.sampled_from(PEER_PATHS), max_size=2)),
            draw(st.sampled_from([True, True, False])),
            draw(st.sampled_from([False, False, False, True])),
        )
        for folder in draw(st.lists(st.sampled_from(FOLDERS), min_size=2, unique=True))
    ]


@contextmanager
def tree_from(specs):
    with tempfile.TemporaryDirectory() as folder:
        tree = Sandbox(folder)
        tree.write("wsctl.toml", "")
        tree.write("plain/README.md", "")
        for spec in specs:
            up = "../" * (spec.folder.count("/") + 1)
            tree.repo(
                spec.folder,
                spec.pinned or "auto",
                aliases=spec.aliases,
                workspace=spec.workspace,
                consumes=spec.consumes,
                provides=spec.provides,
                peers={name: up + path for name, path in spec.peers.items()},
                inbox=spec.inbox,
                accept="mutual" if spec.only_mutual else "any",
            )
        yield tree


def routes_of(tree):
    """Return the status and target of each name that each repo declares."""
    context = tree.context()
    return {
        (repo.path, declared.name): (route.status, route.target and route.target.path, route.mutual)
        for repo in context.scan.repos
        for route in context.router.routes(repo)
        for declared in route.declarations
    }


def _resolve(specs, source, name):
    """Return the target of a name (or an error code), and whether its path is broken."""
    broken = None
    if path := source.peers.get(name):
        at_path = next((spec for spec in specs if spec.folder == path), None)
        if at_path and (not at_path.pinned or at_path.answers_to(name)):
            return at_path, False
        codes = {True: "target-not-prd", False: "target-unreachable"}
        broken = "target-id-mismatch" if at_path else codes[path == "plain"]
    if name in source.consumes + source.provides:
        named = [s for s in specs if s.id == name] or [s for s in specs if name in s.aliases]
        if named:
            return (named[0] if len(named) == 1 else "target-ambiguous"), bool(broken)
    return broken or "target-unresolved", bool(broken)


def _resolve_all(specs, source):
    names = {*source.consumes, *source.provides, *source.peers}
    return {name: _resolve(specs, source, name) for name in names}


def _targets(specs, source):
    return [
        spec
        for spec in specs
        if any(end is spec for end, _ in _resolve_all(specs, source).values())
    ]


def _routing_codes(specs, source):
    for name, (end, is_broken) in _resolve_all(specs, source).items():
        if isinstance(end, str):
            yield end
        elif end is source:
            entries = [*source.consumes, *source.provides, *source.peers]
            yield from ["declaration-self"] * entries.count(name)
        elif is_broken:
            yield "peer-path-stale"
        if (
            not isinstance(end, str)
            and end is not source
            and name != end.id
            and name in end.aliases
        ):
            yield from ["declaration-by-alias"] * [*source.consumes, *source.provides].count(name)
    for target in (spec for spec in _targets(specs, source) if spec is not source):
        is_mutual = source in _targets(specs, target)
        if target.only_mutual and not is_mutual:
            yield "mutual-required"
            continue
        yield from [] if target.inbox else ["target-no-inbox"]
        yield from [] if is_mutual else ["declaration-one-sided"]


def _identity_codes(specs, repo):
    if not repo.pinned:
        yield "identity-auto"
    if sum(spec.id == repo.id for spec in specs) > 1:
        yield "identity-duplicate"
    adjacent = [s for s in specs if s in _targets(specs, repo) or repo in _targets(specs, s)]
    if not repo.workspace and any(spec.workspace for spec in adjacent):
        yield "workspace-undeclared"


def expected_findings(specs):
    """Return each code with its repo's folder, except lookalikes, substrates and cycles."""
    return sorted(
        (code, spec.folder)
        for spec in specs
        for code in itertools.chain(_identity_codes(specs, spec), _routing_codes(specs, spec))
    )


def dependencies(specs):
    """Return the pairs of folders in which the first depends on the second."""
    pairs = set()
    for spec in specs:
        for name, (end, _) in _resolve_all(specs, spec).items():
            if not isinstance(end, str) and end is not spec:
                pairs |= {(spec.folder, end.folder)} if name in spec.consumes else set()
                pairs |= {(end.folder, spec.folder)} if name in spec.provides else set()
    return pairs


def in_cycles(pairs):
    reach = set(pairs)
    for middle, start, end in itertools.product(FOLDERS, repeat=3):
        if (start, middle) in reach and (middle, end) in reach:
            reach.add((start, end))
    return {start for start, end in reach if start == end}
