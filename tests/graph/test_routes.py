import tempfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import IS_WINDOWS, Sandbox, codes
from workspace_tool.audit.rules import RULES
from workspace_tool.map.destinations import list_destinations
from workspace_tool.map.route import explain_route
from workspace_tool.messages.send import send
from wsctl_manifests.base.errors import Refused

SEND = ("messages", "send", "-s", "subject", "--body", "body", "--to")


def statuses(tree, at, *arguments, **options):
    found = tree.json(at, "destinations", *arguments, **options)["destinations"]
    return {destination["id"]: destination["status"] for destination in found}


def test_each_kind_of_broken_route_has_its_status(faults):
    expected = {
        "api": "target-ambiguous",
        "cut-short": "target-unreadable",
        "far": "target-unreachable",
        "ghost": "target-unresolved",
        "gone": "target-unreachable",
        "impostor": "target-id-mismatch",
        "moved": "ok",
        "no-inbox": "target-no-inbox",
        "picky": "mutual-required",
        "plain": "target-not-prd",
    }
    assert statuses(faults, "caller").items() >= expected.items()


def test_a_destination_has_every_documented_field(company):
    found = {d["id"]: d for d in company.json("shop/storefront", "destinations")["destinations"]}
    assert found["billing"] == {
        "id": "billing",
        "path": str(company / "finance/billing"),
        "prd_installed": True,
        "workspace": "finance",
        "workspace_peer": False,
        "channel": "messages",
        "substrate": "external",
        "declared_by": ["consumes"],
        "mutual": True,
        "addressable": True,
        "status": "ok",
        "send_with": "wsctl messages send --to billing",
        "inferred": False,
        "watched": False,
        "description": None,
        "services": ["invoices"],
    }
    assert (found["catalog"]["channel"], found["hub"]["declared_by"]) == ("chat", ["hub"])
    assert found["catalog"]["send_with"].startswith("wsctl chat post")


def test_send_with_is_the_declare_command_for_an_undeclared_peer(tree):
    tree.repo("a", workspace="w", consumes=["b"])
    tree.repo("b", workspace="W")
    tree.repo("c", workspace="w")
    tree.repo("d")
    found = tree.json("a", "destinations")["destinations"]
    assert [d["send_with"] for d in found] == ["wsctl messages send --to b", "wsctl peers add c"]
    assert set(statuses(tree, "a", "--all")) == {"b", "c", "d"}
    assert statuses(tree, "d") == {}


def test_a_typo_is_refused_with_the_closest_name_and_nothing_is_written(tree):
    tree.repo("a", consumes=["engine"], inbox=False)
    tree.repo("engine")
    before = tree.snapshot()
    error = tree.json("a", *SEND, "engin", code=3)["error"]
    assert (error["code"], "'engine'" in error["hint"]) == ("target-undeclared", True)
    assert tree.snapshot() == before


def test_repos_with_the_same_id_are_both_listed_and_a_send_names_both(tree):
    tree.repo("a", consumes=["api"])
    tree.repo("foo/api", "auto")
    tree.repo("bar/api", "auto")
    assert [repo["id"] for repo in tree.json(".", "repos")["repos"]] == ["a", "api", "api"]
    sent = tree.json("a", *SEND, "api")
    assert (sent["outcome"], codes(sent)) == ("held", ["target-ambiguous"])
    assert "bar/api, foo/api" in sent["findings"][0]["message"]


def test_a_path_for_another_system_is_held_and_says_so(tree):
    tree.repo("a", peers={"b": "/projects/b" if IS_WINDOWS else "D:/Projects/b"})
    tree.repo("b")
    sent = tree.json("a", *SEND, "b")
    assert sent["outcome"] == "held"
    assert "another system" in sent["findings"][0]["hint"]


def test_an_id_wins_over_an_alias_and_names_are_normalized(tree):
    tree.repo("a", consumes=["old", "taken", "CAFE\u0301"])
    tree.repo("renamed", aliases=["old", "taken"])
    tree.repo("taken")
    tree.repo("x", "café")
    assert statuses(tree, "a") == {"renamed": "ok", "taken": "ok", "café": "ok"}
    assert tree.json("a", *SEND, "OLD")["target_repo"] == "renamed"


def test_paths_may_start_at_home_and_leave_the_tree(tree, fenced_home):
    Sandbox(fenced_home).repo("far")
    tree.repo("a", peers={"far": "~/far"})
    assert tree.json("a", *SEND, "far")["outcome"] == "delivered"


def test_the_hub_variable_overrides_the_configured_hub(tree):
    tree.repo("a", upstream_hub_path="../hub")
    tree.repo("hub")
    tree.repo("other")
    assert statuses(tree, "a", env={"PRD_UPSTREAM_HUB": str(tree / "other")}) == {"other": "ok"}


def test_sends_to_indirect_external_and_own_repos_are_refused(company):
    for at, to in [("shop/storefront", "ledger"), ("finance/billing", "stripe"), ("hub", "hub")]:
        assert company.json(at, *SEND, to, code=3)["error"]["code"] == "target-undeclared"


def test_another_root_does_not_bypass_require_mutual(tree):
    tree.write("wsctl.toml", "[routing]\nrequire_mutual = true\n")
    tree.repo("group/a", consumes=["b"])
    tree.repo("group/b")
    error = tree.json("group/a", *SEND, "b", "--root", tree / "group", code=3)["error"]
    assert error["code"] == "mutual-required"


def test_route_shows_the_line_that_declares_it_and_writes_nothing(faults):
    before = faults.snapshot()
    report = faults.json("caller", "route", "picky")
    steps = [(step["step"], step["passed"]) for step in report["steps"]]
    assert steps[-2:] == [("readable", True), ("mutual", False)]
    declared = report["steps"][1]
    with open(declared["file"]) as manifest:
        assert "picky" in manifest.readlines()[declared["line"] - 1]
    assert (report["outcome"], "peers add caller" in report["mend"]) == ("refused", True)
    assert faults.snapshot() == before


def test_a_declared_name_is_not_shadowed_by_another_targets_id(tree):
    tree.repo("a", peers={"next": "../b", "b": "../c"})
    for name in ("b", "c"):
        tree.repo(name, "auto")
    for name, folder in [("next", "b"), ("b", "c")]:
        assert send(tree.context("a"), to=name, subject=name, body="b").outcome == "delivered"
        assert [m["subject"] for m in tree.json(folder, "messages", "check")["messages"]] == [name]


def test_a_name_that_the_hub_shares_with_a_peer_is_ambiguous_everywhere(tree):
    tree.repo("a", peers={"b": "../x/b"}, upstream_hub_path="../b")
    for at in ("b", "x/b"):
        tree.repo(at, "auto")
    listed = list_destinations(tree.context("a")).destinations
    assert [found.status for found in listed] == ["target-ambiguous"] * 2
    assert send(tree.context("a"), to="b", subject="s", body="b").outcome == "held"
    assert "target-ambiguous" in codes(tree.json(".", "audit", code=1))


@pytest.mark.parametrize(
    ("command", "loads_networkx"),
    [
        ("destinations", True),
        ("audit identity", True),
        ("audit routing", True),
        ("graph export", True),
        ("route b", False),
        ("mcp", False),
        ("messages send --to b -s subject --body body", False),
    ],
)
def test_only_whole_tree_commands_load_networkx(pair, command, loads_networkx):
    outcome = pair.spawn("a", *command.split(), env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (outcome.code, " networkx" in outcome.err) == (0, loads_networkx)


def test_destinations_and_the_audit_read_the_graph(pair):
    context = pair.context("a")
    context.graph.remove_edge("a", "b")
    assert list_destinations(context).destinations == []
    one_sided = RULES["declaration-one-sided"]
    assert list(one_sided.check(context)) == []
    assert len(list(one_sided.check(pair.context("a")))) == 1


FOLDERS = ["a", "b", "c", "x/a"]
NAMES = ["a", "b", "c", "old", "ghost"]
names = st.lists(st.sampled_from(NAMES), max_size=2)
paths = st.sampled_from([*FOLDERS, "x", "gone"])
repos = st.fixed_dictionaries(
    {
        "id": st.sampled_from(["auto", "auto", "auto", "a", "B", "c"]),
        "aliases": names,
        "consumes": names,
        "provides": names,
        "peers": st.dictionaries(st.sampled_from(NAMES), paths, max_size=2),
        "upstream_hub_path": st.none() | paths,
        "accept": st.sampled_from(["any", "any", "mutual"]),
        "inbox": st.sampled_from([True, True, False]),
    }
)


@given(st.lists(repos, min_size=4, max_size=4), st.booleans())
def test_destinations_route_the_graph_and_send_always_agree(specs, require_mutual):
    with tempfile.TemporaryDirectory() as folder:
        tree = Sandbox(folder)
        tree.write("wsctl.toml", "routing.require_mutual = true" if require_mutual else "")
        for at, spec in zip(FOLDERS, specs, strict=True):
            peers = {name: str(tree / path) for name, path in spec["peers"].items()}
            hub = spec["upstream_hub_path"] and str(tree / spec["upstream_hub_path"])
            tree.repo(at, **spec | {"peers": peers, "upstream_hub_path": hub})
        context = tree.context("a")
        graph = context.graph
        [node] = (key for key, path in graph.nodes(data="path") if path == "a")
        edges = graph.out_edges(node, data="status")
        listed = list_destinations(context).destinations
        assert {status for *_, status in edges} == {found.status for found in listed}
        for name in {*NAMES, *(found.id for found in listed)}:
            check_send(tree, name, [found for found in listed if found.id == name])


def check_send(tree, name, listed):
    route, before = explain_route(tree.context("a"), name), tree.snapshot()
    assert len(listed) != 1 or route.status == listed[0].status
    try:
        outcome = send(tree.context("a"), to=name, subject="s", body="b").outcome
    except Refused:
        outcome = "refused"
    assert outcome == route.outcome
    assert len(listed) != 1 or listed[0].addressable == (outcome == "delivered")
    new = tree.snapshot().keys() - before.keys()
    arrived = [str(tree / path.split("/.prd")[0]) for path in new if "/incoming/" in path]
    assert arrived == [route.path] * (outcome == "delivered")
    assert outcome != "refused" or not new
