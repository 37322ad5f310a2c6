"""The traps of Gradle. In each, `--include-build` would fall back on the release."""

import pytest

from tests.change.testing.support import assert_verdicts, plain_repo, run_test
from tests.change.testing.toolchains.jvm_projects import junit_class, lib_class, passing_on

pytestmark = pytest.mark.ecosystems

USES_LIB = "implementation 'com.acme:lib:1.0.0'"


def publishing(name):
    return f"""apply plugin: 'maven-publish'
publishing {{
    publications {{
        maven(MavenPublication) {{
            artifactId = '{name}'
            from components.java
        }}
    }}
}}"""


def test_a_project_that_is_published_under_another_name_is_linked(gradle, tree):
    own = {
        "settings.gradle": "rootProject.name = 'acme-library'\n",
        "build.gradle": gradle.script(more=publishing("lib")),
    }
    gradle.change("lib", own | lib_class(1), lib_class(2))
    gradle.app("app", expects=2)
    assert_verdicts(run_test(tree), app="passes")


def test_a_script_gets_the_working_copy_and_publishes_nothing(gradle, tree):
    gradle.change_lib()
    files = {"build.gradle": gradle.script(USES_LIB, more=publishing("app"))}
    gradle.app("app", expects=2, files=files, command="gradle test publishToMavenLocal")
    assert_verdicts(run_test(tree), app="passes")
    assert list(gradle.local_repository.iterdir()) == []


def test_a_class_that_hides_the_linked_one_cannot_earn_a_pass(gradle, tree):
    gradle.change_lib()
    gradle.app("app", files=lib_class())
    results = run_test(tree)
    assert_verdicts(results, app="untested")
    assert "the tests load acme.Lib from" in results["app"]["reason"]


def projects(gradle, **sources):
    """Return the files of a build with a project for each name, all of which use `lib`."""
    files = {"settings.gradle": "".join(f"include '{name}'\n" for name in sources)}
    for name, code in sources.items():
        script = gradle.script(USES_LIB).replace("group = 'com.acme'", "group = 'org.other'")
        files |= {f"{name}/{path}": text for path, text in {"build.gradle": script, **code}.items()}
    return files


def test_an_old_failure_does_not_hide_a_project_that_no_longer_compiles(gradle, tree):
    before = gradle.lib_files() | lib_class(name="Old")
    gradle.change("lib", before, lib_class(name="Old", function="renamed"))
    tests = junit_class({"Red": "1 > 2", "Value": "Lib.value() == 1"})
    plain_repo(tree, "app", projects(gradle, a=tests, b=passing_on("B", "Old")))
    results = run_test(tree)
    assert_verdicts(results, app="broken")
    assert results["app"]["new_failures"] == [":b:compileJava"]


def test_a_project_with_the_librarys_name_is_not_a_break(gradle, tree):
    """Only a newer Gradle can include a build under another name."""
    gradle.change_lib()
    plain_repo(tree, "app", projects(gradle, lib=junit_class({"Value": "Lib.value() == 2"})))
    result = run_test(tree)["app"]
    assert result["verdict"] == "passes" or "collides with" in result["reason"], result
    assert result["verdict"] in ("passes", "untested")


def test_a_library_that_maven_builds_is_linked(maven, gradle, tree):
    maven.change_lib(version="1.0.0")
    gradle.app("app", expects=2)
    assert_verdicts(run_test(tree), app="passes")
    assert gradle.leaks() == []
