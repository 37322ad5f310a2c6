import sys
import tomllib
from importlib.metadata import packages_distributions, requires

import grimp
import networkx
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import PROJECT

PACKAGES = {"workspace_tool", "wsctl_graph", "wsctl_manifests"}
WINDOWS_ONLY = {("wsctl_manifests.base.locks", "filelock")}


@pytest.fixture(scope="module")
def imports():
    return grimp.build_graph(*PACKAGES, include_external_packages=True, cache_dir=None)


def installed_by(requirements, extras=()):
    """Return the distributions that pip installs for some requirements, on this system."""
    names = set()
    for each in map(Requirement, requirements):
        if not each.marker or any(each.marker.evaluate({"extra": e}) for e in ("", *extras)):
            names.add(canonicalize_name(each.name))
            names |= installed_by(requires(each.name) or [], each.extras)
    return names


def test_no_modules_import_each_other_in_a_cycle(imports):
    graph = networkx.DiGraph(
        {module: imports.find_modules_directly_imported_by(module) for module in imports.modules}
    )
    assert graph.has_edge("workspace_tool.core.context", "wsctl_graph.scan")
    components = networkx.strongly_connected_components(graph)
    assert [sorted(modules) for modules in components if len(modules) > 1] == []


def test_every_imported_library_is_installed_with_wsctl(imports):
    """The libraries of the tests and linters are here too, so a missing one fails nowhere else."""
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    installed, providers = installed_by(project["dependencies"]), packages_distributions()
    libraries = {m for m in imports.modules if "." not in m} - PACKAGES - sys.stdlib_module_names
    assert "networkx" in libraries
    missing = {
        (module, library)
        for library in libraries
        if installed.isdisjoint(map(canonicalize_name, providers.get(library, [])))
        for module in imports.find_modules_that_directly_import(library)
    }
    assert missing - WINDOWS_ONLY == set()
