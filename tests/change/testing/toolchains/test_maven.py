"""The traps of Maven. In each, `mvn install` would test the release, or leave the working copy."""

import shutil

import pytest

from tests.change.testing.support import assert_verdicts, plain_repo, run_test
from tests.change.testing.toolchains.jvm_projects import (
    JUNIT,
    dependency,
    junit_class,
    lib_class,
    module_of,
    passing_on,
    pom,
)

pytestmark = pytest.mark.ecosystems


def test_any_version_that_is_asked_for_gets_the_working_copy(maven, tree):
    maven.change_lib(version="2.0.0")
    plain_repo(tree, "mid", {"pom.xml": pom("mid", dependency("lib")), **passing_on("Mid", "Lib")})
    maven.app("indirect", expects=2, uses="mid")
    for name, version in ("range", "[1,2)"), ("ahead", "2.1.0"):
        maven.app(name, expects=2, files={"pom.xml": pom(name, dependency("lib", version), JUNIT)})
    results = run_test(tree)
    assert_verdicts(results, mid="untested", indirect="passes", range="passes", ahead="passes")
    assert [each["constraint"] for each in results["range"]["excluded_by"]] == ["[1,2)"]


def test_an_install_reaches_only_the_scratch_repository(maven, tree):
    """The working copy has the version of a release, which the user's repository already holds."""
    maven.change_lib(version="1.0.0")
    files = {  # Only Maven itself can tell this group.
        "pom.xml": pom("app", dependency("lib"), JUNIT).replace("com.acme", "org.${owner}", 1),
        ".mvn/maven.config": "-Downer=acme",
    }
    maven.app("app", expects=2, files=files, command="mvn --batch-mode install")
    assert_verdicts(run_test(tree), app="passes")
    assert not (maven.local_repository / "org/acme").exists()
    assert [each.name for each in (maven.local_repository / "com/acme").iterdir()] == ["lib"]
    assert (maven.local_repository / "com/acme/lib/1.0.0/lib-1.0.0.jar").exists()
    assert maven.leaks() == []


def test_no_other_copy_can_earn_a_pass(maven, tree):
    maven.change_lib()
    maven.app("shadows", files=lib_class())
    own_repository = f"-Dmaven.repo.local={maven.local_repository}"
    maven.app("redirects", files={".mvn/maven.config": own_repository})
    maven.app("skips", files={".mvn/maven.config": "-DskipTests"})
    results = run_test(tree)
    assert_verdicts(results, shadows="untested", redirects="untested", skips="untested")
    assert "the tests load acme.Lib from" in results["shadows"]["reason"]
    assert "the tests load acme.Lib from" in results["redirects"]["reason"]


def test_a_parent_pom_is_linked(maven, tree):
    def parent(*dependencies, version):
        return pom("parent", *dependencies, version=version, more="<packaging>pom</packaging>")

    released = parent(dependency("lib"), JUNIT, version="1.0.0")
    folder = maven.local_repository / "com/acme/parent/1.0.0"
    folder.mkdir(parents=True)
    (folder / "parent-1.0.0.pom").write_text(released)
    maven.change("parent", {"pom.xml": released}, {"pom.xml": parent(JUNIT, version="2.0.0")})
    names = "<groupId>com.acme</groupId><artifactId>parent</artifactId><version>1.0.0</version>"
    own = {"pom.xml": pom("app", more=f"<parent>{names}</parent>")}
    plain_repo(tree, "app", own | junit_class({"Value": "Lib.value() == 1"}))
    assert_verdicts(run_test(tree, at="parent"), app="broken")
    assert (folder / "parent-1.0.0.pom").read_text() == released


def test_an_old_failure_does_not_hide_a_module_that_no_longer_compiles(maven, tree):
    before = maven.lib_files() | lib_class(name="Old")
    maven.change("lib", before, lib_class(name="Old", function="renamed"))
    modules = "<packaging>pom</packaging><modules><module>a</module><module>b</module></modules>"
    files = {
        "pom.xml": pom("parent", dependency("lib"), JUNIT, version="2.0.0", more=modules),
        **module_of("a", junit_class({"Red": "1 > 2", "Value": "Lib.value() == 1"})),
    }
    plain_repo(tree, "app", files | module_of("b", passing_on("B", "Old")))
    plain_repo(tree, "calm", files | module_of("b", passing_on("B", "Lib")))
    results = run_test(tree)
    assert_verdicts(results, app="broken", calm="already-failing")
    assert results["app"]["new_failures"] == ["b:compile"]


def test_a_published_snapshot_gives_way_to_the_working_copy(maven, tree, tmp_path):
    maven.change_lib()
    folder, stem = tmp_path / "snapshots/com/acme/lib/1.1-SNAPSHOT", "lib-1.1-20200101.000000-1"
    folder.mkdir(parents=True)
    shutil.copy(maven.releases / "com/acme/lib/1.0.0/lib-1.0.0.jar", folder / f"{stem}.jar")
    (folder / f"{stem}.pom").write_text(pom("lib", version="1.1-SNAPSHOT"))
    (folder / "maven-metadata.xml").write_text(
        "<metadata><versioning><snapshot><timestamp>20200101.000000</timestamp>"
        "<buildNumber>1</buildNumber></snapshot><lastUpdated>20200101000000</lastUpdated>"
        "</versioning></metadata>"
    )
    url = (tmp_path / "snapshots").as_uri()
    more = (
        f"<repositories><repository><id>snapshots</id><url>{url}</url></repository></repositories>"
    )
    files = {"pom.xml": pom("app", dependency("lib", "1.1-SNAPSHOT"), JUNIT, more=more)}
    maven.app("app", expects=2, files=files)
    assert_verdicts(run_test(tree), app="passes")


def test_a_library_that_gradle_builds_is_linked(maven, gradle, tree):
    gradle.change("mono", gradle.monorepo_files(1), gradle.monorepo_files(2))
    maven.app("app", expects=2)
    assert_verdicts(run_test(tree, at="mono"), app="passes")
