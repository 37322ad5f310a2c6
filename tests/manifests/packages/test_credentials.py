"""A password or token in a package file or a remote reaches no output."""

import pytest

from tests.manifests.packages.spellings import LIB, REMOTE, URL
from tests.manifests.packages.support import checkout, read_all
from wsctl_manifests.base.urls import without_credentials

SECRET = "hunter2" * 12  # It is longer than the excerpts in messages.
ADDRESS = URL.removeprefix("https://")
URLS = [
    f"https://bot:{SECRET}@{ADDRESS}",
    f"https://{SECRET}@{ADDRESS}",
    f"https://me@corp:a#?{SECRET}@{ADDRESS}",
    f"https://bot:a/{SECRET}@{ADDRESS}",
    f"ssh://git:{SECRET}@{ADDRESS}",
    f"https://{ADDRESS}?private_token={SECRET}&ref=v1",
]
VALID = {
    "requirements.txt": "acme-lib @ git+URL",
    "pyproject.toml": '[project]\ndependencies = ["acme-lib @ git+URL"]',
    "Pipfile": '[packages]\nacme-lib = "URL"',
    "setup.py": 'setup(name="app", install_requires=["acme-lib @ git+URL"])',
    "environment.yml": "dependencies:\n- pip:\n  - git+URL",
    "package.json": '{"dependencies": {"@acme/lib": "git+URL"}}',
    "Cargo.toml": 'dependencies.acme-lib = {git = "URL"}',
    "net.tf": 'module "a" {\n  source = "git::URL"\n}',
    "compose.yaml": "services:\n  a:\n    build: URL",
    ".gitmodules": '[submodule "a"]\nurl = "URL"',
    ".gitlab-ci.yml": "include: URL",
}
INVALID = [
    ("requirements.txt", "not a requirement URL"),
    ("requirements.txt", "-r URL"),
    ("pyproject.toml", '[project]\ndependencies = ["not valid URL"]'),
    ("package.json", '{"a": "URL\\q"}'),
    ("package.json", '{"a": URL}'),
]


@pytest.mark.parametrize("file", VALID)
def test_a_requirement_keeps_its_provider_and_loses_its_secret(tree, file):
    checkout(tree, "lib", LIB, REMOTE)
    for url in URLS:
        checkout(tree, "app", {file: VALID[file].replace("URL", url)})
        [found] = read_all(tree).found
        assert found.provider == str(tree / "lib")
        assert "hunter" not in repr(found)


@pytest.mark.parametrize(("file", "content"), INVALID)
def test_an_error_does_not_quote_a_secret(tree, file, content):
    for url in URLS:
        checkout(tree, "app", {file: content.replace("URL", url)})
        [finding] = read_all(tree).findings
        assert "hunter" not in repr(finding)


@pytest.mark.parametrize("remote", URLS)
def test_a_remote_with_a_secret_is_matched(tree, remote):
    checkout(tree, "lib", remote=f'"{remote}"')
    checkout(tree, "app", {"requirements.txt": f"git+{URL}"})
    assert len(read_all(tree).found) == 1


@pytest.mark.parametrize(
    "text",
    [
        "lib @ git+https://example.test/acme/lib.git@v1#subdirectory=a",
        "git+ssh://git@example.test:acme/lib.git@v1",
        "git::https://example.test/lib//net?ref=v1&depth=1",
        "x@npm:@acme/lib@1.2.3",
        "x@npm:lib@1.2.3",
        "example.test:5000/lib:1@sha256:00",
        "file:///srv/a@b/lib",
    ],
)
def test_a_requirement_with_no_secret_stays_as_it_is(text):
    assert without_credentials(text) == text
