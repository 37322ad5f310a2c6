"""`wsctl graph export`, read back by the programs that its formats are for."""

import html
import itertools
import json
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import networkx as nx
import pytest

from tests.map.odd_names import ODD_NAMES, plant_odd_names
from tests.support import FIXTURES, PROJECT, Sandbox, require_program
from workspace_tool import Tree
from workspace_tool.map.graph_export import export_graph

TEXT_FORMATS = ["dot", "mermaid", "json", "graphml", "svg", "html"]


def export(tree, format, *arguments):
    outcome = tree.run(".", "graph", "export", "--format", format, *arguments)
    assert outcome.code == 0, outcome
    return outcome.out


def svg_texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def test_networkx_loads_the_json_as_the_graph_that_wsctl_uses(faults):
    loaded = nx.node_link_graph(json.loads(export(faults, "json")), edges="edges")
    assert nx.utils.graphs_equal(loaded, Tree.open(faults.root).graph)
    assert loaded.edges["caller", "moved"] == {
        "declared_by": ["consumes", "peers"],
        "mutual": False,
        "status": "ok",
        "inferred": False,
        "services": ["g"],
    }
    assert loaded.nodes["api@foo/api"]["path"] == "foo/api"
    assert loaded.nodes["ghost"]["kind"] == "missing"


def test_networkx_loads_the_graphml(company):
    loaded = nx.parse_graphml(export(company, "graphml"))
    assert list(loaded.edges) == list(Tree.open(company.root).graph.edges)
    assert loaded.edges["billing", "ledger"]["mutual"] is True
    assert loaded.nodes["design-kit"]["owners"] == "@acme/design"


def test_two_clones_export_the_same_bytes(faults, tmp_path):
    """The clone is exported by another process, which iterates sets in another order."""
    clone = Sandbox(shutil.copytree(faults.root, tmp_path / "else where" / faults.root.name))
    script = (
        "import sys; from workspace_tool.cli.main import run\n"
        "for format in sys.argv[1:]: run(['graph', 'export', '--format', format])"
    )
    command = [sys.executable, "-c", script, *TEXT_FORMATS]
    done = subprocess.run(command, cwd=clone / "caller", capture_output=True, check=True)
    here = "".join(export(faults, format) for format in TEXT_FORMATS)
    time = re.compile('"exported_at":"[^"]+"')
    assert time.sub("", done.stdout.decode().replace("\r\n", "\n")) == time.sub("", here)


def test_the_picture_in_the_docs_is_current():
    """To update it: wsctl graph export -C fixtures/company -o docs/company.svg"""
    picture = export_graph(Sandbox(FIXTURES / "company").context(), "svg").content.decode()
    committed = (PROJECT / "docs/company.svg").read_text(encoding="utf-8")
    # A newer Graphviz may move things, so positions are not compared.
    assert sorted(svg_texts(picture)) == sorted(svg_texts(committed))
    lines = re.compile(r'class="line [^>]*data-target="[^"]*"')
    assert sorted(lines.findall(picture)) == sorted(lines.findall(committed))


@pytest.mark.parametrize(
    ("arguments", "ids"),
    [
        ("--workspace SHOP", "catalog design-kit storefront"),
        ("--workspace finance", "billing ledger reports stripe"),
        ("--owner acme/data", "analytics reports"),
        ("--owner @acme/web --workspace shop", "catalog storefront"),
        ("--owner @acme/design --depth 1", "design-kit storefront"),
        ("--focus ledger", "billing ledger reports"),
        ("--focus ledger --depth 0", "ledger"),
        ("--focus design-kit --depth 2", "analytics billing catalog design-kit hub storefront"),
        ("--focus storefront --workspace finance", "billing storefront"),
    ],
)
def test_filters_select_nodes_and_the_edges_between_them(company, arguments, ids):
    graph = json.loads(export(company, "json", *arguments.split()))
    assert [node["id"] for node in graph["nodes"]] == ids.split()
    whole = json.loads(export(company, "json"))["edges"]
    assert graph["edges"] == [e for e in whole if {e["source"], e["target"]} <= set(ids.split())]


@pytest.mark.parametrize(
    ("arguments", "code", "text"),
    [
        ("--workspace shpo", 4, "Did you mean 'shop'?"),
        ("--owner @acme/wbe", 4, "Did you mean '@acme/web'?"),
        ("--focus biling", 4, "Did you mean 'billing'?"),
        ("--focus hub --depth -1", 2, "--depth"),
        ("--format pdf", 2, "'mermaid'"),
        ("-o map.pdf", 2, "Pass --format"),
        ("-o map.svg --format dot", 2, "named like svg"),
        ("-o nowhere/map.dot", 2, "folder-missing"),
        ("-o hub --format dot", 2, "not a regular file"),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(company, arguments, code, text):
    before = company.snapshot()
    outcome = company.run(".", "graph", "export", *arguments.split())
    assert (outcome.code, outcome.out) == (code, "")
    assert text in " ".join(outcome.err.split())
    assert company.snapshot() == before


def test_the_saved_file_matches_the_printed_export(company):
    saved = company.json(".", "graph", "export", "-o", "map.json")
    assert saved == {
        "file": str(company / "map.json"),
        "format": "json",
        "repos": 8,
        "findings": [],
    }
    assert (company / "map.json").read_text() == export(company, "json")


def test_graphviz_reads_the_dot(tree):
    plant_odd_names(tree)
    source = export(tree, "dot", "--group-by", "owner").encode()
    command = [require_program("dot"), "-Tsvg"]
    texts = svg_texts(subprocess.run(command, input=source, capture_output=True, check=True).stdout)
    assert [texts.count(name) for name in ODD_NAMES] == [2] * len(ODD_NAMES)
    assert {"Legend", "broken", "target-unresolved"} <= set(texts)


def test_names_stay_text_in_the_other_formats(tree):
    plant_odd_names(tree)
    assert set(ODD_NAMES) < set(nx.parse_graphml(export(tree, "graphml")))
    assert set(ODD_NAMES) < {node["id"] for node in json.loads(export(tree, "json"))["nodes"]}
    assert set(ODD_NAMES) < set(svg_texts(export(tree, "svg")))
    labels = re.findall(r'^ *n\d+\("([^"<>`$%\\]*)"\)$', export(tree, "mermaid"), re.MULTILINE)
    assert set(ODD_NAMES) < {html.unescape(label.replace("#", "&#")) for label in labels}


@pytest.mark.parametrize("format", TEXT_FORMATS)
def test_an_empty_tree_exports_and_says_why_it_is_empty(tree, format):
    outcome = tree.run(".", "graph", "export", "--format", format)
    assert (outcome.code, bool(outcome.out)) == (0, True)
    assert "tree-empty" in outcome.out + outcome.err


def test_png_export_writes_an_image(company):
    require_program("dot")
    assert company.run(".", "graph", "export", "-o", "map.png").code == 0
    assert (company / "map.png").read_bytes().startswith(b"\x89PNG")


def test_only_png_needs_graphviz(company):
    outcome = company.run(".", "graph", "export", "-o", "map.png", env={"PATH": ""})
    assert outcome.code == 4
    assert "apt install graphviz" in outcome.err
    assert not (company / "map.png").exists()
    for name in ("map.svg", "map.html"):
        assert company.run(".", "graph", "export", "-o", name, env={"PATH": ""}).code == 0


def test_an_edge_lists_the_services_of_its_declarations(tree):
    tree.repo("b")
    manifest = {
        "consumes": [{"service": name, "provider": "b"} for name in ("refunds", "invoices")],
        "provides": [{"service": "invoices", "consumer": "b"}, {"consumer": "b"}],
    }
    tree.write("a/.prd_plugin/services.json", manifest)
    graph = Tree.open(tree.root).graph
    assert graph.edges["a", "b"]["services"] == ["invoices", "refunds"]
    assert json.loads(json.dumps(nx.node_link_data(graph, edges="edges")))["edges"]


@pytest.mark.parametrize(("repos", "workspaces"), [(12, 2), (60, 5), (150, 1)])
def test_a_picture_shows_every_route_and_no_boxes_overlap(tree, repos, workspaces):
    needs = {f"r{n}": [f"r{(n + step) % repos}" for step in (1, 5)] for n in range(repos)}
    for number, name in enumerate(needs):
        tree.repo(name, consumes=needs[name], workspace=f"w{number % workspaces}")
    picture = ElementTree.fromstring(export(tree, "svg"))
    boxes, shown = [], set()
    for element, x, y in positioned(picture):
        if name := element.get("data-id"):
            rect = {key: float(value) for key, value in element.find("{*}rect").items()}
            boxes.append((x + rect["x"], y + rect["y"], rect["width"], rect["height"]))
            notes = [text.text[2:] for text in element.iterfind("{*}text") if text.text[0] == "→"]
            shown |= {(name, other) for note in notes for other in note.split(", ")}
        elif element.get("data-source"):
            shown.add((element.get("data-source"), element.get("data-target")))
    assert shown == {(name, other) for name in needs for other in needs[name]}
    assert len(boxes) == repos
    width, height = int(picture.get("width")), int(picture.get("height"))
    assert all(0 < x < x + w < width and 0 < y < y + h < height for x, y, w, h in boxes)
    for (x, y, w, h), (u, v, s, t) in itertools.combinations(boxes, 2):
        assert x + w < u or u + s < x or y + h < v or v + t < y


def positioned(element, x=0, y=0):
    """Yield each element under an SVG element, with the sum of the translations above it."""
    if moved := re.fullmatch(r"translate\((\d+) (\d+)\)", element.get("transform", "")):
        x, y = x + int(moved[1]), y + int(moved[2])
    yield element, x, y
    for child in element:
        yield from positioned(child, x, y)
