"""An image means a repo only if something shows that the repo publishes it."""

import pytest

from tests.manifests.packages.support import checkout, read_all

REMOTE = "git@example.test:acme/loki.git"
WORKFLOW = ".github/workflows/release.yml"


def standing(tree, image, files=()):
    checkout(tree, "loki", files, REMOTE)
    checkout(tree, "ops", {"compose.yaml": f"services:\n  logs:\n    image: {image}"})
    result = read_all(tree)
    assert not result.blocking
    return "edge" * len(result.found) + "suggestion" * len(result.unconfirmed)


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        ("acme/loki:2", "edge"),
        ("quay.io/acme/loki", "edge"),
        ("registry.acme.test:5000/loki", "edge"),
        ("grafana/loki:2.9.0", "suggestion"),
        ("registry.acme.test/grafana/loki", "suggestion"),
        ("${REGISTRY}/loki", "suggestion"),
        ("ghcr.io/grafana/loki", ""),
    ],
)
def test_the_namespace_must_be_the_owner(tree, image, expected):
    assert standing(tree, image) == expected


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("Makefile", "ORG ?= corp\nIMAGE := $(ORG)/loki\npush:\n\tdocker push $(IMAGE):$(TAG)"),
        ("scripts/release.sh", 'docker buildx build --push \\\n  -t "${ORG:-corp}/loki" .'),
        (WORKFLOW, "env:\n  A: corp/loki\nwith:\n  tags: |\n    docker.io/${{ env.A }}:1"),
        (WORKFLOW, "with:\n  images: corp/loki"),
        (".gitlab-ci.yml", "a:\n  script: executor --destination=corp/loki:1"),
        (".goreleaser.yaml", "dockers:\n- image_templates:\n  - 'corp/loki:{{ .Tag }}'"),
        ("docker-bake.hcl", 'target "a" {\n  tags = ["corp/loki:1"]\n}'),
        ("build.gradle", "jib {\n  to {\n    image = 'corp/loki'\n  }\n}"),
    ],
)
def test_or_the_repo_publishes_under_that_namespace(tree, file, content):
    assert standing(tree, "corp/loki:1", {file: content}) == "edge"
    assert standing(tree, "grafana/loki:1") == "suggestion"


def test_to_use_an_image_is_not_to_publish_it(tree):
    files = {
        "Dockerfile": "FROM grafana/loki",
        "Makefile": "IMAGE = grafana/loki\na:\n\tdocker pull $(IMAGE)\n"
        "\tdocker build . && docker run -t grafana/loki\n# docker push grafana/loki",
        WORKFLOW: "on:\n  tags: [v1]\nservices:\n  a:\n    image: grafana/loki",
    }
    assert standing(tree, "grafana/loki", files) == "suggestion"


def test_a_suggestion_is_not_declared_until_the_user_does_it(tree):
    for name in ("loki", "ops"):
        tree.repo(name)
    standing(tree, "grafana/loki")
    result = tree.json(".", "deps", "suggest", "--apply", "--mutual")
    assert [(one["provider"], one["confirmed"]) for one in result["suggestions"]] == [
        ("loki", False)
    ]
    assert result["changes"] == []
    assert tree.json(".", "setup", "--dry-run")["dependencies"] == []
    tree.json("ops", "deps", "add", "loki")
    assert standing(tree, "grafana/loki") == "edge"
