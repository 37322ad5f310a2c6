"""Java projects. JUnit and Maven's plugins come from the repository that Debian's packages fill."""

import os
import subprocess
import zipfile
from pathlib import Path

import pytest
from packaging.version import Version

from tests.change.testing.toolchains.projects import Projects
from tests.support import require_program

DEBIAN = Path("/usr/share/maven-repo")
PLUGINS = ("resources", "compiler", "surefire", "jar", "install")
QUICK_START = (
    "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    " -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
)


def java_class(name, body):
    path = f"src/main/java/acme/{name}.java"
    return {path: f"package acme;\npublic class {name} {{ {body} }}\n"}


def lib_class(value=1, *, function="value", note="", name="Lib"):
    return java_class(
        name, f'public static int {function}() {{ return {value}; }} String note = "{note}";'
    )


def passing_on(name, source):
    return java_class(name, f"public static int value() {{ return {source}.value(); }}")


def junit_class(tests, uses="lib"):
    methods = "".join(
        f"@org.junit.Test public void test{test}() "
        f'{{ org.junit.Assert.assertTrue("wrong", {check}); }}\n'
        for test, check in tests.items()
    ).replace("Lib.", f"{uses.title()}.")
    code = f"package acme;\npublic class AppTest {{\n{methods}}}\n"
    return {"src/test/java/acme/AppTest.java": code} if tests else {}


def dependency(name, version="1.0.0", group="com.acme", more=""):
    names = f"<groupId>{group}</groupId><artifactId>{name}</artifactId>"
    return f"<dependency>{names}<version>{version}</version>{more}</dependency>\n"


JUNIT = dependency("junit", "4.x", "junit", "<scope>test</scope>")


def pom(name, *dependencies, version="1.0.0", more=""):
    plugins = "".join(
        f"<plugin><artifactId>maven-{each}-plugin</artifactId>"
        f"<version>{_plugin_version(each)}</version></plugin>\n"
        for each in PLUGINS
    )
    return f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>com.acme</groupId><artifactId>{name}</artifactId><version>{version}</version>{more}
<properties><maven.compiler.source>11</maven.compiler.source>
<maven.compiler.target>11</maven.compiler.target></properties>
<dependencies>{"".join(dependencies)}</dependencies>
<build><pluginManagement><plugins>{plugins}</plugins></pluginManagement></build></project>
"""


def module_of(name, code, dependencies=""):
    """Return the files of a module whose parent is `com.acme:parent:2.0.0`."""
    own = f"""<project><modelVersion>4.0.0</modelVersion>
<parent><groupId>com.acme</groupId><artifactId>parent</artifactId><version>2.0.0</version></parent>
<artifactId>{name}</artifactId><dependencies>{dependencies}</dependencies></project>"""
    return {f"{name}/{path}": text for path, text in {"pom.xml": own, **code}.items()}


def _plugin_version(name):
    """Debian also lists older versions, which only point to the one that it has."""
    folder = DEBIAN / f"org/apache/maven/plugins/maven-{name}-plugin"
    jars = sorted(folder.glob("*/*.jar"), key=lambda jar: Version(jar.parent.name))
    return jars[-1].parent.name


def require_debian_packages():
    folders = [f"org/apache/maven/plugins/maven-{name}-plugin" for name in PLUGINS]
    if not all((DEBIAN / folder).is_dir() for folder in ["junit/junit/4.x", *folders]):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("JUnit and Maven's plugins are not installed; .ci/run lists Debian's packages")


def publish_releases(repository):
    """Compile `lib` and `mid`, and put them in a Maven repository."""
    for path, code in (lib_class() | passing_on("Mid", "Lib")).items():
        (repository / Path(path).name).write_text(code)
    javac = [require_program("javac"), "--release", "11", "Lib.java", "Mid.java"]
    subprocess.run(javac, cwd=repository, check=True)
    for name, dependencies in ("lib", []), ("mid", [dependency("lib")]):
        folder = repository / "com/acme" / name / "1.0.0"
        folder.mkdir(parents=True)
        (folder / f"{name}-1.0.0.pom").write_text(pom(name, *dependencies))
        (folder.parent / "maven-metadata.xml").write_text(
            "<metadata><versioning><versions><version>1.0.0</version></versions></versioning>"
            "</metadata>"
        )
        with zipfile.ZipFile(folder / f"{name}-1.0.0.jar", "w") as jar:
            jar.write(repository / f"{name.title()}.class", f"acme/{name.title()}.class")


class JvmProjects(Projects):
    """Java does not read HOME, so its home folder is named by an option."""

    call = "Lib.value()"

    def __init__(self, tree, home, releases, monkeypatch):
        super().__init__(tree)
        self.releases = releases
        self.local_repository = home / ".m2/repository"
        self.user_caches = [self.local_repository]
        self.local_repository.mkdir(parents=True, exist_ok=True)
        (home / ".m2/settings.xml").write_text(
            "<settings><offline>true</offline><profiles><profile><id>local</id>"
            f"<repositories>{_repository('repository', 'central', DEBIAN)}"
            f"{_repository('repository', 'releases', releases)}</repositories>"
            f"<pluginRepositories>{_repository('pluginRepository', 'central', DEBIAN)}"
            "</pluginRepositories></profile></profiles>"
            "<activeProfiles><activeProfile>local</activeProfile></activeProfiles></settings>"
        )
        monkeypatch.setenv("JAVA_TOOL_OPTIONS", f'"-Duser.home={home}" {QUICK_START}')
        monkeypatch.setenv("MAVEN_OPTS", "-Daether.offline.protocols=file")


def _repository(tag, name, folder):
    policy = "<releases><checksumPolicy>ignore</checksumPolicy></releases>"
    return f"<{tag}><id>{name}</id><url>{folder.as_uri()}</url>{policy}</{tag}>"


class MavenProjects(JvmProjects):
    def __init__(self, *arguments):
        require_program("mvn")
        super().__init__(*arguments)

    def lib_files(self, value=1, *, version="1.0.0", **options):
        return {"pom.xml": pom("lib", version=version), **lib_class(value, **options)}

    def monorepo_files(self, value):
        modules = "<modules><module>core</module><module>lib</module></modules>"
        return {
            "pom.xml": pom("parent", version="2.0.0", more=f"<packaging>pom</packaging>{modules}"),
            **module_of("core", lib_class(value, name="Core")),
            **module_of("lib", passing_on("Lib", "Core"), dependency("core", "${project.version}")),
        }

    def app_files(self, name, tests, uses="lib"):
        return {"pom.xml": pom(name, dependency(uses), JUNIT), **junit_class(tests, uses)}


class GradleProjects(JvmProjects):
    def __init__(self, tree, home, releases, monkeypatch, gradle_home):
        require_program("gradle")
        super().__init__(tree, home, releases, monkeypatch)
        self.user_caches.append(gradle_home)
        (gradle_home / "init.d").mkdir(parents=True, exist_ok=True)
        (gradle_home / "init.d/offline.gradle").write_text("startParameter.offline = true\n")
        monkeypatch.setenv("GRADLE_USER_HOME", str(gradle_home))

    def script(self, *dependencies, version="1.0.0", more=""):
        return f"""apply plugin: 'java-library'
group = 'com.acme'
version = '{version}'
repositories {{
    maven {{ url = '{self.releases.as_uri()}' }}
    maven {{ url = '{DEBIAN.as_uri()}' }}
}}
dependencies {{
    {"; ".join(dependencies)}
    testImplementation 'junit:junit:4.x'
}}
{more}
"""

    def lib_files(self, value=1, *, version="1.0.0", **options):
        return {
            "settings.gradle": "rootProject.name = 'lib'\n",
            "build.gradle": self.script(version=version),
            **lib_class(value, **options),
        }

    def monorepo_files(self, value):
        def project(name, code, *dependencies):
            files = {"build.gradle": self.script(*dependencies, version="2.0.0"), **code}
            return {f"{name}/{path}": text for path, text in files.items()}

        return {
            "settings.gradle": "rootProject.name = 'mono'\ninclude 'core', 'lib'\n",
            **project("core", lib_class(value, name="Core")),
            **project("lib", passing_on("Lib", "Core"), "implementation project(':core')"),
        }

    def app_files(self, name, tests, uses="lib"):
        return {
            "settings.gradle": f"rootProject.name = '{name}'\n",
            "build.gradle": self.script(f"implementation 'com.acme:{uses}:1.0.0'"),
            **junit_class(tests, uses),
        }
