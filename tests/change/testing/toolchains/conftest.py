import pytest

from tests.change.testing.toolchains.cargo_projects import CargoProjects
from tests.change.testing.toolchains.go_projects import GoProjects
from tests.change.testing.toolchains.jvm_projects import (
    GradleProjects,
    MavenProjects,
    publish_releases,
    require_debian_packages,
)


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """A folder for what is slow to make again, such as Go's compiled standard library."""
    return tmp_path_factory.mktemp("toolchains")


@pytest.fixture
def go(tree, fenced_home, shared, monkeypatch):
    return GoProjects(tree, fenced_home, shared, monkeypatch)


@pytest.fixture
def cargo(tree, fenced_home, shared, monkeypatch):
    return CargoProjects(tree, fenced_home, shared, monkeypatch)


@pytest.fixture(scope="session")
def jars(tmp_path_factory):
    """A Maven repository with the releases."""
    require_debian_packages()
    repository = tmp_path_factory.mktemp("jars")
    publish_releases(repository)
    return repository


@pytest.fixture
def maven(tree, fenced_home, jars, monkeypatch):
    return MavenProjects(tree, fenced_home, jars, monkeypatch)


@pytest.fixture
def gradle(tree, fenced_home, jars, shared, monkeypatch):
    return GradleProjects(tree, fenced_home, jars, monkeypatch, shared / "gradle")
