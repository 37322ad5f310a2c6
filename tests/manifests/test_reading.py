import codecs
import json

import pytest

from tests.support import codes

MANIFEST = "a/.prd_plugin/services.json"
CONFIG = "a/.prd_plugin/config.json"
CLEAN = """{
  "repository": {"id": "alpha", "workspace": "shop", "owners": ["@web"]},
  "consumes": [{"service": "s", "provider": "b"}]
}
"""


@pytest.fixture(autouse=True)
def two_repos(tree):
    tree.repo("a")
    tree.repo("b")


def seen(tree):
    listing, found = tree.json(".", "repos"), tree.json("a", "destinations")
    routes = [(d["id"], d["status"]) for d in found["destinations"]]
    return listing["repos"], routes, found["findings"]


def problems(tree):
    return [finding for finding in seen(tree)[2] if finding["severity"] != "info"]


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        "// who we are\n" + CLEAN.replace('"shop",', '"shop", /* a "note" */'),
        CLEAN.replace('"b"}]', '"b",},],'),
        CLEAN.replace('"alpha"', '" alpha "').replace('"provider"', '"provider "'),
        CLEAN.replace('"repository"', '"Repository"').replace('"b"', '"B"'),
        CLEAN.replace('"consumes"', '"provides": null, "consumes"'),
        CLEAN.replace('["@web"]', '"@web"'),
        CLEAN.replace('"shop"', '["shop"]'),
        CLEAN.replace('"provider": "b"', '"providers": ["b"]'),
        CLEAN.replace('[{"service": "s", "provider": "b"}]', '["b"]'),
        CLEAN.replace('[{"service": "s", "provider": "b"}]', '"b"'),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(tree, saved):
    tree.write(MANIFEST, CLEAN)
    clean = seen(tree)
    assert clean[1:] == ([("b", "ok")], [])
    tree.write(MANIFEST, saved)
    assert seen(tree) == clean


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("services.toml", 'consumes = ["b"]\n[repository]\nid = "alpha"\n'),
        ("service-manifest.json", {"repository": {"id": "alpha"}, "consumes": ["b"]}),
    ],
)
def test_a_manifest_may_have_another_name(tree, name, content):
    (tree / MANIFEST).unlink()
    tree.write("a/.prd_plugin/plugin-manifest.json", {"name": "not a service manifest"})
    tree.write(f"a/.prd_plugin/{name}", content)
    found = tree.json("a", "destinations")
    assert (found["repo"], found["destinations"][0]["id"], found["findings"]) == ("alpha", "b", [])


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("", 1, "empty"),
        ('{\n"repository": {\n', 2, "cut short"),
        ("\n[]", 2, "found a list"),
        ('{"repository": {\n"id": "a",\n"id": "b"}}', 3, "repeated (first on line 2)"),
        ('{"repository": {\n"id": "a",\n"ID": "b"}}', 3, 'repeats the key "id"'),
        ('{\n<<<<<<< HEAD\n"a": 1\n=======\n"a": 2\n>>>>>>> x\n}', 2, "conflict markers"),
        ('{"repository":\n{"id": true}}', 2, "should be text"),
        ("{\n“repository”: {}}", 2, "straight double quotes"),
        (b'{\n"x": "caf\xe9"}', 2, "not UTF-8"),
        ('{"x": ' + "[" * 64 + "]" * 64 + "}", None, "64 levels"),
        ('{"x": ' + "[" * 100_000, 1, "64 levels"),
        ('{"x": "' + "y" * 4 * 2**20 + '"}', None, "4 MiB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_manifest_is_one_finding_and_other_repos_still_work(tree, content, line, cause):
    tree.repo("c", consumes=["a", "b"])
    tree.write(MANIFEST, content)
    [finding] = tree.json(".", "repos")["findings"]
    assert (finding["code"], finding["repo"]) == ("manifest-invalid", "a")
    assert (finding["file"], finding.get("line")) == (str(tree / MANIFEST), line)
    assert cause in finding["message"]
    statuses = [d["status"] for d in tree.json("c", "destinations")["destinations"]]
    assert statuses == ["target-unreadable", "ok"]


def test_a_near_miss_key_is_named_with_its_line(tree):
    tree.write(MANIFEST, CLEAN.replace("consumes", "consumse"))
    [finding] = problems(tree)
    assert (finding["code"], finding["line"]) == ("key-near-miss", 3)
    assert '"consumes"' in finding["message"]


@pytest.mark.parametrize("path", [r"..\tools", r"..\design"])
def test_a_single_backslash_is_a_finding(tree, path):
    tree.write(CONFIG, '{"requests":\n{"peers": {"b": "PATH"}}}'.replace("PATH", path))
    [finding] = problems(tree)
    assert (finding["code"], finding["line"]) == ("config-invalid", 2)
    assert "backslash" in finding["message"]


@pytest.mark.parametrize("peers", [{"b": "..\\b\\"}, {" B ": None}, ["b"], "../b", [{"id": "b"}]])
def test_peers_may_be_written_in_several_ways(tree, peers):
    tree.write(CONFIG, json.dumps({"Requests": {"peers": peers}}))
    assert seen(tree)[1:] == ([("b", "ok")], [])


@pytest.mark.parametrize(
    ("folder", "expected"), [("My Repo", "My-Repo"), ("請求", "請求"), ("हिन्दी", "हिन्दी")]
)
def test_an_auto_id_follows_the_folder(tree, folder, expected):
    tree.repo(folder, "Auto")
    [repo] = [r for r in tree.json(".", "repos")["repos"] if r["id_source"] == "folder"]
    assert repo["id"] == expected


@pytest.mark.parametrize("bad", ["a b", "../x", "-x", "CON", "nul.txt", "x.", "x" * 101])
def test_a_sender_with_an_invalid_id_is_refused(tree, bad):
    tree.repo("a", bad, consumes=["b"])
    before = tree.snapshot()
    error = tree.json("a", "messages", "send", "--to", "b", "-s", "s", "--body", "b", code=3)
    assert error["error"]["code"] == "identity-invalid"
    assert tree.snapshot() == before


def test_owners_come_from_codeowners_when_the_manifest_has_none(tree):
    tree.repo("mono/web")
    tree.repo("mono/api", owners=["@stated"])
    tree.write("mono/.github/CODEOWNERS", "\ufeff* @all\r\n/web/ @web # and not @this\r\n")
    owners = {repo["id"]: repo["owners"] for repo in tree.json(".", "repos")["repos"]}
    assert owners == {"a": [], "b": [], "web": ["@web"], "api": ["@stated"]}
    assert codes(tree.json(".", "repos")) == []


@pytest.mark.parametrize(
    ("file", "content", "code"),
    [
        (CONFIG, {"accept": "mutual"}, "key-near-miss"),
        (MANIFEST, {"id": "alpha"}, "key-near-miss"),
        ("wsctl.toml", "require_mutual = true", "key-near-miss"),
        ("wsctl.toml", "[scan]\nrequire_mutual = true", "key-near-miss"),
        ("a/.prd_plugin/services.toml", 'consumes = ["b"]', "manifest-shadowed"),
    ],
)
def test_a_misplaced_key_is_reported(tree, file, content, code):
    tree.write(file, content)
    for command in ("repos", "audit"):
        assert code in codes(tree.json(".", command))
