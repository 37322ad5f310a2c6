"""Dependency queries, checked against results computed without networkx."""

import itertools
import math

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import Sandbox
from workspace_tool.map.graph_queries import find_cycles, find_impact, find_order, find_path
from wsctl_graph.dependencies.queries import MAX_CYCLES_PER_COMPONENT, cycles

NAMES = "abcdef"
declarations = st.sets(
    st.tuples(
        st.sampled_from(NAMES),
        st.sampled_from(["consumes", "consumes", "provides", "peers"]),
        st.sampled_from([*NAMES, "ghost"]),
    ),
    min_size=3,
    max_size=14,
)


def write_repos(tree, declared):
    for name in NAMES:
        own = sorted((kind, other) for source, kind, other in declared if source == name)
        tree.repo(
            name,
            consumes=[other for kind, other in own if kind == "consumes"],
            provides=[other for kind, other in own if kind == "provides"],
            peers={other: f"../{other}" for kind, other in own if kind == "peers"},
        )


def distances(declared):
    """Return the Floyd-Warshall distances, computed directly from the declarations."""
    steps = {(a, b): 0 if a == b else math.inf for a in NAMES for b in NAMES}
    for source, kind, other in declared:
        if kind != "peers" and other not in (source, "ghost"):
            steps[(source, other) if kind == "consumes" else (other, source)] = 1
    for middle, a, b in itertools.product(NAMES, repeat=3):
        steps[a, b] = min(steps[a, b], steps[a, middle] + steps[middle, b])
    return steps


@settings(max_examples=60)
@given(declarations, st.sampled_from(NAMES), st.sampled_from(NAMES))
def test_every_answer_agrees_with_brute_force(tmp_path_factory, declared, one, other):
    tree = Sandbox(tmp_path_factory.mktemp("tree"))
    write_repos(tree, declared)
    steps, context = distances(declared), tree.context()

    def is_chain(chain):
        return all(steps[pair] == 1 for pair in itertools.pairwise(chain))

    def share_a_cycle(a, b):
        return steps[a, b] + steps[b, a] < math.inf

    impacted = find_impact(context, one).impacted
    assert [(found.distance, found.id) for found in impacted] == sorted(
        (steps[name, one], name) for name in NAMES if 0 < steps[name, one] < math.inf
    )
    assert all(steps[f.id, f.via] == 1 and steps[f.via, one] == f.distance - 1 for f in impacted)

    path = find_path(context, one, other).path
    if steps[one, other] == math.inf:
        assert path == []
    else:
        assert (path[0], path[-1], len(path) - 1) == (one, other, steps[one, other])
        assert is_chain(path)

    found = find_cycles(context)
    parts = {tuple(b for b in NAMES if share_a_cycle(a, b)) for a in NAMES}
    assert found.knots == sorted(list(part) for part in parts if len(part) > 1)
    assert set(itertools.chain(*found.cycles)) == set(itertools.chain(*found.knots))
    for first, *rest in found.cycles:
        assert is_chain([first, *rest])
        assert rest[-1] == first
        assert len(rest) == min(steps[first, b] + steps[b, first] for b in NAMES if b != first)

    order = find_order(context)
    stage = {name: number for number, names in enumerate(order.stages) for name in names}
    assert sorted(order.order) == list(NAMES)
    assert order.order == sorted(NAMES, key=lambda name: (stage[name], name))
    for a in NAMES:
        earlier = [stage[b] for b in NAMES if steps[a, b] < math.inf and not share_a_cycle(a, b)]
        assert stage[a] == max(earlier, default=-1) + 1


def test_a_group_with_very_many_cycles_lists_only_a_few():
    graph = nx.DiGraph(itertools.permutations([f"r{number:02}" for number in range(60)], 2))
    assert len(list(cycles(graph))) == MAX_CYCLES_PER_COMPONENT


def test_a_long_ring_is_one_chain():
    names = [f"r{number:04}" for number in range(3000)]
    ring = nx.DiGraph(itertools.pairwise([*names, names[0]]))
    assert list(cycles(ring)) == [[*names, names[0]]]


def test_impact_lists_the_owners_to_notify(company):
    impacted = company.json("shop/catalog", "graph", "impact", "LEDGER")["impacted"]
    storefront = {"id": "storefront", "via": "billing", "distance": 2, "owners": ["@acme/web"]}
    assert storefront in impacted
    assert "storefront  2      billing" in company.run(".", "graph", "impact", "ledger").out


@pytest.mark.parametrize(
    ("arguments", "code", "text"),
    [
        (["path", "storefront", "finance/ledger"], 0, "storefront → billing → ledger"),
        (["path", "ledger", "storefront"], 1, "ledger does not depend on storefront."),
        (["impact", "reports"], 0, "No repo depends on reports."),
        (["cycles"], 0, "No repo depends on itself."),
        (["order"], 0, "1      catalog, design-kit, hub, ledger"),
        (["impact", "ledgr"], 4, "Did you mean 'ledger'?"),
        (["impact", ""], 4, "repo-unknown"),
    ],
)
def test_text_output(company, arguments, code, text):
    outcome = company.run(".", "graph", *arguments)
    assert outcome.code == code
    assert text in outcome.out + outcome.err


def test_a_cycle_fails_the_check(faults):
    outcome = faults.run(".", "graph", "cycles")
    assert (outcome.code, outcome.out) == (1, "cycle loop-a → loop-b → loop-a\n")


def test_a_shared_id_must_be_disambiguated(faults):
    error = faults.json(".", "graph", "impact", "api", code=2)["error"]
    assert "api@bar/api, api@foo/api" in error["message"]
    for name in ("api@foo/api", "foo/api"):
        assert faults.json(".", "graph", "impact", name)["repo"] == "api@foo/api"


def test_an_alias_resolves_to_its_repo(tree):
    tree.repo("new", aliases=["old"])
    assert tree.json(".", "graph", "impact", "old")["repo"] == "new"


def test_a_path_may_start_at_the_current_folder(company):
    result = company.json("shop/storefront", "graph", "path", ".", "../catalog")
    assert result["path"] == ["storefront", "catalog"]


def test_a_git_repo_that_is_not_adopted_counts_unless_inference_is_off(tree):
    tree.git(".", "init", "-q", "lib")
    error = tree.json(".", "graph", "impact", "lib", "--no-infer", code=4)["error"]
    assert "wsctl -C lib init" in error["hint"]
    assert tree.json(".", "graph", "impact", "lib")["repo"] == "lib"
