"""`wsctl destinations` in the terminal: the graph, inferred entries and long commands."""

import pytest

from tests.map.odd_names import ODD_NAMES, plant_odd_names
from tests.support import Sandbox, codes


def test_a_repo_is_drawn_with_its_routes_in_both_directions(company):
    assert company.run("finance/reports", "destinations", "--graph").out.splitlines() == [
        "reports  @acme/data",
        "├── finance  this workspace",
        "│   ├──  ·  billing",
        "│   └── <─> ledger     we consume from it",
        "└── no workspace",
        "    └── ──> analytics  we consume from it",
        "",
        "<─> mutual   ──> outgoing    ·  not declared",
    ]
    drawn = company.run("analytics", "destinations", "--graph").out
    assert "<── storefront  provides to us" in drawn
    assert "ledger" not in drawn
    assert "ledger" in company.run("analytics", "destinations", "--graph", "--all").out


def test_outside_a_repo_the_whole_tree_is_drawn(company):
    drawn = company.run(".", "destinations", "--graph").out
    assert "8 repos, 16 routes" in drawn
    assert "├── shop  3 repos" in drawn
    assert "<── analytics, billing, catalog, storefront" in drawn


def test_a_route_that_is_broken_one_way_is_not_labelled_mutual(tree):
    tree.repo("a", consumes=["b"])
    tree.repo("b", provides=["a"], inbox=False)
    drawn = tree.run("a", "destinations", "--graph").out
    assert "─x> b  target-no-inbox" in drawn
    assert "<── b  provides to us" in drawn
    assert "mutual" not in drawn


@pytest.mark.parametrize("at", [".", "caller"])
def test_names_stay_text(tree, at):
    plant_odd_names(tree)
    drawn = tree.run(at, "destinations", "--graph", env={"COLUMNS": "300"}).out
    assert all(name in drawn for name in ODD_NAMES)
    assert "\x1b" not in drawn
    assert r"bell\x07\x1b[2J" in drawn


def test_a_long_list_wraps_without_truncating_ids(tree):
    names = [f"a-service-with-a-long-name-{number}" for number in range(12)]
    tree.repo("hub")
    for name in names:
        tree.repo(name, upstream_hub_path="../hub")
    drawn = tree.run(".", "destinations", "--graph").out
    assert max(map(len, drawn.splitlines())) <= 80
    assert set(names) <= set(drawn.partition("<──")[2].replace(",", "").split())


def test_a_long_command_is_printed_whole_under_the_table(tree):
    picky = "picky-about-its-senders"
    tree.repo("a", consumes=[picky, "b"])
    tree.repo("b")
    tree.repo(picky, accept="mutual")
    command = tree.json("a", "destinations")["destinations"][1]["send_with"]
    plain, long, _, note = tree.run("a", "destinations").out.splitlines()[3:7]
    assert plain.endswith("wsctl messages send --to b")
    assert long.split() == [picky, "-", "mutual-required", "[1]"]
    assert note == f"[1] {command}"


def test_an_export_has_the_same_content_as_the_drawing(company):
    graph = company.json("finance/reports", "destinations", "--graph")
    assert [node["id"] for node in graph["nodes"]] == ["analytics", "billing", "ledger", "reports"]
    assert [(edge["source"], edge["target"]) for edge in graph["edges"]] == [
        ("ledger", "reports"),
        ("reports", "analytics"),
        ("reports", "ledger"),
    ]
    assert company.run("hub", "destinations", "--graph", "-o", "near.mmd").code == 0
    assert (company / "hub/near.mmd").read_text().startswith("flowchart")
    assert "Add --graph" in company.run("hub", "destinations", "--format", "dot").err


@pytest.fixture
def unadopted(tree):
    for name, needs in {"web": ["kit"], "kit": [], "lone": []}.items():
        tree.write(
            f"{name}/package.json", {"name": name, "dependencies": dict.fromkeys(needs, "1")}
        )
        tree.git(name, "init", "-q")
    return tree


def test_a_newcomer_sees_a_map_and_nothing_is_written(unadopted):
    before = unadopted.snapshot()
    assert codes(unadopted.json(".", "destinations", "--graph")) == ["tree-empty"]
    outcome = unadopted.run(".", "destinations", "--graph", "--infer")
    assert outcome.out.startswith("3 repos, 0 routes, 1 inferred")
    assert "··> depends on kit" in outcome.out
    assert "lone  not adopted" in outcome.out
    assert "`wsctl setup`" in outcome.out
    assert outcome.err == ""
    table = unadopted.run(".", "destinations", "--infer").out
    assert ["web", "kit", "inferred"] in [line.split() for line in table.splitlines()]
    assert unadopted.json(".", "graph", "order", "--infer")["stages"] == [["kit", "lone"], ["web"]]
    assert unadopted.snapshot() == before


def test_only_a_declaration_makes_an_inferred_repo_addressable(unadopted):
    def kit():
        [found] = unadopted.json("web", "destinations", "--infer")["destinations"]
        return found["inferred"], found["prd_installed"], found["addressable"], found["send_with"]

    unadopted.repo("web")
    assert kit() == (True, False, False, "wsctl init --all")
    everyone = unadopted.json("web", "destinations", "--infer", "--all")["destinations"]
    assert [found["id"] for found in everyone] == ["kit", "lone"]
    unadopted.repo("kit")
    assert kit() == (True, True, False, "wsctl peers add kit")
    unadopted.repo("web", peers={"kit": "../kit"})
    assert kit() == (False, True, True, "wsctl messages send --to kit")
    assert unadopted.json(".", "graph", "path", "web", "kit", "--infer")["path"] == ["web", "kit"]


@pytest.mark.parametrize("at", ["lib", "lib/src"])
def test_inferring_inside_one_git_repo_says_where_to_run_it(tmp_path, at):
    folder = Sandbox(tmp_path / "code")
    folder.write("lib/src/main.py", "")
    folder.git("lib", "init", "-q")
    outcome = folder.run(at, "destinations", "--graph", "--infer")
    assert "--root PATH" in outcome.err
    assert "init --all" not in outcome.out + outcome.err
    assert "wsctl setup" not in outcome.out


def test_the_legend_has_only_the_arrows_that_are_drawn(tree):
    tree.repo("a", consumes=["ghost"])
    assert tree.run(".", "destinations", "--graph").out.endswith("\n─x> broken\n")
