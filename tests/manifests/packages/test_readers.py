"""Each reader, on valid, oddly saved and broken files."""

import codecs
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.manifests.packages.spellings import LIB, REMOTE, SPELLINGS
from tests.manifests.packages.support import checkout, edges, read_all
from tests.support import Sandbox
from wsctl_manifests.repo.remotes import Remote, parse_url

SAVED_AS = {
    "clean": str.encode,
    "windows": lambda text: codecs.BOM_UTF8 + (text + "\n").replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
}


@pytest.mark.parametrize(("file", "content", "scope"), SPELLINGS)
def test_each_spelling_gives_its_scope_and_line_however_it_is_saved(tree, file, content, scope):
    checkout(tree, "lib", LIB, REMOTE)
    line = content[: content.find("»")].count("\n") + 1
    expected = [(scope, str(tree / "app" / file), line)] if scope else []
    for save in SAVED_AS.values():
        checkout(tree, "app", {file: save(content.replace("»", ""))})
        result = read_all(tree)
        assert not result.findings
        assert [(found.scope, found.file, found.line) for found in result.found] == expected


@settings(max_examples=100)
@given(st.sampled_from(SPELLINGS), st.data())
def test_a_damaged_file_never_hides_the_rest_of_the_map(case, data):
    file, content, _ = case
    start = data.draw(st.integers(0, len(content)))
    junk = data.draw(st.text("\"'{}[]<>()&*!:/\\\n\0 $#=-.a1é", max_size=6))
    damaged = content[:start] + junk + content[start + data.draw(st.integers(0, 30)) :]
    with tempfile.TemporaryDirectory() as folder:
        tree = Sandbox(folder)
        checkout(tree, "lib", {"package.json": LIB["package.json"]}, REMOTE)
        checkout(tree, "web", {"package.json": {"dependencies": {"@acme/lib": "1"}}})
        checkout(tree, "app", {file: damaged.replace("»", "")})
        result = read_all(tree)
    assert str(tree / "web") in [found.source for found in result.found]
    assert {finding.repo for finding in result.findings} <= {"app"}


@given(
    st.sampled_from(
        [
            "https://{}/",
            "https://me:pw@{}:8443/",
            "ssh://git@{}:22/",
            "git@{}:",
            "git::ssh://{}/",
            "{}/",
        ]
    ),
    st.lists(st.from_regex(r"[a-h][a-h0-9_-]{0,5}", fullmatch=True), min_size=2, max_size=4),
    st.sampled_from(["", ".git", "/", ".git/"]),
    st.sampled_from(["", "?ref=a/b", "#v1", "@v1"]),
)
def test_every_spelling_of_a_url_names_one_repo(prefix, parts, suffix, ref):
    url = prefix.format("Code.Example.test") + "/".join(parts).upper() + suffix + ref
    assert parse_url(url) == (Remote("code.example.test", "/".join(parts)), "")


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
BROKEN = {
    "entity": (
        "pom.xml",
        '<!DOCTYPE p [\n<!ENTITY x SYSTEM "other.txt">]><project>&x;</project>',
        2,
    ),
    "unclosed tag": ("A.csproj", "<Project>\n<ItemGroup>\n</Project>", 3),
    "deep xml": ("pom.xml", "<a>" * 100_000, 1),
    "aliases": ("compose.yaml", ALIASES, 7),
    "alias of itself": ("compose.yaml", "services: &a\n  <<: *a", 2),
    "deep yaml": ("Chart.yaml", "[" * 100_000, 1),
    "yaml": ("catalog-info.yaml", "a: 1\n b: 2", 2),
    "deep json": ("composer.json", "[" * 100_000, 1),
    "deep toml": ("Pipfile", "a = " + "[" * 100_000, None),
    "python": ("setup.py", "x = 1\nsetup(", 2),
    "ini": ("setup.cfg", "[options]\nno value", 2),
    "requirement": ("requirements.txt", "six\nnot a requirement", 2),
    "include": ("requirements.txt", "-r requirements.txt\n-r gone.txt", 2),
    "huge": ("requirements.txt", "a\n" * 2_100_000, None),
    "hcl": ("main.tf", 'module "a" {\n  source = = 1\n}', 2),
    "hcl source": ("a.tf", 'x {\n}\nmodule "a" {\n  y = 1\n  source = = 1\n}', 5),
    "hcl bracket": ("a.tf", 'module "a" {\n  y = [1)\n}', 2),
    "hcl block": ("a.tf", 'module "a" {\n  y = 1\n', 2),
    "hcl heredoc": ("a.tf", 'module "a" {\n  y = <<END\n}\n', 2),
    "deep hcl": ("a.tf", 'module "a" {\n  y = ' + "[" * 100_000, 2),
    "many modules": ("a.tf", 'module "a" {}\n' * 70_000, 4682),
    "indented ini": ("setup.cfg", "[a]\n x\n" * 100_000, 2),
    "long alias": ("Chart.yaml", f"x: &a {'a' * 500_000}\ny: [{'*a,' * 200}]", 2),
    "many braces": ("lerna.json", {"packages": ["{1..9}{1..9}{1..9}"]}, None),
    "many wildcards": ("lerna.json", {"packages": [f"**/{n}" for n in range(201)]}, None),
    "huge dockerfile": ("Dockerfile", "RUN " + "a \\\n" * 100_000, None),
    "gradle": ("build.gradle", "dependencies {\n", 1),
    "conflict": ("Gemfile", "gem 'a'\n<<<<<<< HEAD\n", 2),
    "git config": (".gitmodules", "\n[submodule", 2),
}


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_file_is_a_warning_on_its_line(tree, case):
    file, content, line = BROKEN[case]
    tree.repo("app")
    tree.write(f"app/{file}", content)
    [finding] = tree.json(".", "audit")["findings"]
    assert (finding["code"], finding["severity"]) == ("package-file-invalid", "warning")
    assert (finding["file"], finding.get("line")) == (str(tree / "app" / file), line)


def test_a_script_is_not_run_and_what_it_computes_is_reported(tree):
    checkout(tree, "app", {"setup.py": "open('ran', 'w')\nsetup(install_requires=load())"})
    files = tree.snapshot()
    [finding] = tree.json("app", "graph", "export", "--infer", "--root", tree.root)["findings"]
    assert (finding["code"], finding["line"]) == ("package-file-unsupported", 2)
    assert tree.snapshot() == files


def test_an_included_file_has_the_scope_of_the_file_that_includes_it(tree):
    checkout(tree, "lib", LIB)
    checkout(tree, "app", {"requirements-dev.txt": "-r tools.txt", "tools.txt": "\nacme-lib"})
    [found] = read_all(tree).found
    assert (found.scope, found.file, found.line) == ("dev", str(tree / "app/tools.txt"), 2)
    assert edges(tree) == edges(tree, "--scope", "ci") == []
    assert edges(tree, "--dev") == [("app", "lib")]
