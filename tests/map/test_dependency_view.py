"""`wsctl graph export --view dependencies`."""

import html
import json
import re
import subprocess
from xml.etree import ElementTree

import networkx as nx
import pytest

from tests.map.odd_names import ODD_NAMES
from tests.support import require_program


def export(tree, format, *arguments):
    outcome = tree.run(
        ".", "graph", "export", "--view", "dependencies", "--format", format, *arguments
    )
    assert outcome.code == 0, outcome
    return outcome.out


def svg_texts(svg):
    return {text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")}


@pytest.fixture
def shop(tree):
    """`app` uses `lib` and `kit`, and is only a peer of `chat`."""
    app = {"consumes": [{"service": "parse", "provider": "lib"}]}
    lib = {"provides": [{"service": "format", "consumer": "app"}]}
    tree.repo("app", peers={"chat": "../chat", "ghost": "../ghost"})
    for name in ("lib", "kit", "chat"):
        tree.repo(name)
    tree.write("app/.prd_plugin/services.json", app)
    tree.write("lib/.prd_plugin/services.json", lib)
    tree.write("app/package.json", {"dependencies": {"@acme/buttons": "1"}})
    tree.write("kit/package.json", {"name": "@acme/buttons"})
    return tree


def test_a_mutual_route_is_one_arrow_from_consumer_to_provider(shop):
    data = json.loads(export(shop, "json", "--infer"))
    assert data["edges"] == [
        {
            "source": "app",
            "target": "kit",
            "services": ["@acme/buttons"],
            "declared": False,
            "inferred": True,
        },
        {
            "source": "app",
            "target": "lib",
            "services": ["format", "parse"],
            "declared": True,
            "inferred": False,
        },
    ]
    assert list(nx.node_link_graph(data, edges="edges")) == ["app", "chat", "kit", "lib"]


def test_every_format_has_the_arrow_and_its_services(shop):
    assert (
        nx.parse_graphml(export(shop, "graphml")).edges["app", "lib"]["services"] == "format,parse"
    )
    assert re.search(r'"app" -> "lib" \[.*label="format, parse"', export(shop, "dot"))
    assert 'n0 -->|"format#44; parse"| n3' in export(shop, "mermaid")
    assert {"format, parse", "buttons", "depends on"} < svg_texts(export(shop, "svg", "--infer"))
    assert '"services":["format","parse"]' in export(shop, "html")


def test_a_consumer_is_drawn_in_a_layer_before_its_provider(company):
    picture = ElementTree.fromstring(export(company, "svg"))
    boxes = picture.iterfind(".//*[@data-id]")
    left = {box.get("data-id"): float(box.find("{*}rect").get("x")) for box in boxes}
    edges = json.loads(export(company, "json"))["edges"]
    assert {"source": "billing", "target": "stripe"}.items() < edges[2].items()
    assert all(left[edge["source"]] < left[edge["target"]] for edge in edges)


def test_a_focus_follows_dependencies_and_not_peers(shop):
    nodes = json.loads(export(shop, "json", "--focus", "app", "--no-infer"))["nodes"]
    assert [node["id"] for node in nodes] == ["app", "lib"]


def test_service_names_stay_text(tree):
    names = [name[:30] for name in ODD_NAMES]
    for number, name in enumerate(names):
        manifest = {"consumes": [{"service": name, "provider": "lib"}]}
        tree.write(f"r{number}/.prd_plugin/services.json", manifest)
    tree.repo("lib")
    assert set(names) < svg_texts(export(tree, "svg"))
    labels = re.findall(r'-->\|"([^"<>`$%\\|]*)"\|', export(tree, "mermaid"))
    assert set(names) == {html.unescape(label.replace("#", "&#")) for label in labels}
    command = [require_program("dot"), "-Tsvg"]
    drawn = subprocess.run(
        command, input=export(tree, "dot").encode(), capture_output=True, check=True
    )
    assert set(names) < svg_texts(drawn.stdout)
