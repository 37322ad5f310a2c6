"""The traps of Gradle. In each, `--include-build` would fall back on the release."""

import pytest

from tests.change.testing.support import assert_verdicts, run_test
from tests.change.testing.toolchains.jvm_projects import lib_class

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


def test_a_library_that_maven_builds_is_linked(maven, gradle, tree):
    maven.change_lib(version="1.0.0")
    gradle.app("app", expects=2)
    assert_verdicts(run_test(tree), app="passes")
    assert gradle.leaks() == []
