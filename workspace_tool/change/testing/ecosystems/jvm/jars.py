"""Build a provider's jars and POMs into a folder that has a Maven repository's layout."""

import filecmp
import json
import zipfile
from collections.abc import Sequence
from pathlib import Path

from workspace_tool.change.testing.cache import remove
from workspace_tool.change.testing.ecosystems.base import Artifact, Package, Site
from workspace_tool.change.testing.ecosystems.common import PROBES, SABOTAGE_MESSAGE, overwrite
from workspace_tool.change.testing.ecosystems.jvm import class_loads, repository, tools
from workspace_tool.change.testing.errors import Untested
from wsctl_manifests.packages.formats.xml import read_xml

_SKIPPED_PLUGINS = ("gpg.skip", "maven.javadoc.skip", "maven.source.skip", "invoker.skip")


def build_with_maven(
    site: Site, packages: Sequence[Package], output: Path, providers: Sequence[Artifact]
) -> list[Artifact]:
    """Install the packages into a scratch repository, and take what arrived there."""
    # A phase that does not exist makes Maven stop as soon as it has read the settings and POMs.
    found = repository.survey(site, ["no-such-phase"])
    tools.remove_stale_output(site.project)
    repository.create(site, found)
    scratch = repository.location(site)
    if providers:
        link(site, providers, find_versions(site).versions)
    names = repository.module_names(site.project).union(found.modules)
    folders = {name: repository.own_folder(scratch, name) for name in names}
    for folder in folders.values():
        remove(folder / "maven-metadata-local.xml")
    if site.settings.build:
        site.shell.check(site.settings.build, site.repo, maven_variables(site))
    # The library's own tests need not compile, unless they are shipped.
    poms = tools.find_files(site.project, ["pom.xml"])
    ships_tests = any(b"test-jar" in file.read_bytes() for file in poms)
    skipped = ["skipTests" if ships_tests else "maven.test.skip", *_SKIPPED_PLUGINS]
    modules = [(site.tree / each.place).relative_to(site.project).as_posix() for each in packages]
    command = [*tools.maven(site.project), repository.option(site), "install"]
    command += [f"-D{name}=true" for name in skipped]
    site.shell.check([*command, "--also-make", "--projects", ",".join(modules)], site.project)
    for name, folder in folders.items():
        if (folder / "maven-metadata-local.xml").exists():
            listed = read_xml(str(folder / "maven-metadata-local.xml"))
            version = listed.text("versioning/versions/version")
            repository.put(folder / version, repository.folder_of(output, name), version)
    return [_artifact(package, output) for package in packages]


def build_with_gradle(site: Site, packages: Sequence[Package], output: Path) -> list[Artifact]:
    """Build the packages' jars with a task of wsctl's, so the build need not publish anything."""
    if site.settings.build:
        # The command may be `publishToMavenLocal`.
        options = f"{site.shell.env.get('GRADLE_OPTS', '')} {repository.option(site)}"
        site.shell.check(site.settings.build, site.repo, {"GRADLE_OPTS": options})
    wanted = {str((site.tree / each.place).resolve()): each.name for each in packages}
    env = {"WSCTL_GRADLE_EXPORT": json.dumps({"projects": wanted, "output": str(output)})}
    script = PROBES / "export.gradle"
    command = [*tools.gradle(site.project), "--init-script", str(script), "wsctlExport"]
    site.shell.check([*command, "-Dorg.gradle.configuration-cache=false"], site.project, env)
    # The task also builds the other projects that these need.
    names = {_name_of(pom, output) for pom in output.rglob("*.pom")} - set(wanted.values())
    place = site.project.relative_to(site.tree).as_posix()
    siblings = [Package(packages[0].repo, name, place) for name in sorted(names)]
    return [_artifact(package, output) for package in [*siblings, *packages]]


def find_versions(site: Site) -> repository.Survey:
    """Let Maven fetch what a project's tests need, and see which versions it asks for."""
    skipped = ["-Dmaven.main.skip=true", "-Dmaven.test.skip=true", "-DskipTests"]
    return repository.survey(site, ["--fail-never", *skipped, "test"])


def maven_variables(site: Site) -> dict[str, str]:
    """Return the variables with which any Maven uses the scratch repository."""
    return {
        name: f"{site.shell.env.get(name, '')} {repository.option(site)}".strip()
        for name in ("MAVEN_OPTS", "MAVEN_ARGS")
    }


def link(site: Site, artifacts: Sequence[Artifact], pinned: dict[str, list[str]]) -> None:
    """Put each package in the scratch repository, in place of every version that is asked for."""
    scratch = repository.location(site)
    # Under their own versions, this includes the parent POMs that the packages name.
    for output in {_output(artifact) for artifact in artifacts}:
        for pom in output.rglob("*.pom"):
            folder = repository.own_folder(scratch, _name_of(pom, output))
            repository.put(pom.parent, folder, pom.parent.name)
    for artifact in artifacts:
        folder = repository.own_folder(scratch, artifact.package.name)
        versions = {each.name for each in repository.versions_in(folder)}
        versions.update(pinned.get(artifact.package.name, ()))
        for version in versions:
            repository.put(Path(artifact.file).parent, folder, version)
        # A range is resolved from this list.
        listed = "".join(f"<version>{version}</version>" for version in sorted(versions))
        metadata = f"<metadata><versioning><versions>{listed}</versions></versioning></metadata>"
        (folder / "maven-metadata-local.xml").write_text(metadata, encoding="utf-8")


def linked_files(site: Site, artifact: Artifact) -> list[Path]:
    """Return a package's jar, or its POM if it has none, from each version in the repository."""
    folder = repository.folder_of(repository.location(site), artifact.package.name)
    suffix = Path(artifact.file).suffix
    files = (each / f"{folder.name}-{each.name}{suffix}" for each in folder.iterdir())
    return [file for file in files if file.is_file()]


def is_built_file(artifact: Artifact, file: Path) -> bool:
    """Return whether a file has the bytes of the one that was built."""
    return file.is_file() and filecmp.cmp(artifact.file, file, shallow=False)


def library(artifact: Artifact) -> class_loads.Library:
    """Describe a built package for the log of loaded classes."""
    file = Path(artifact.file)
    classes = class_loads.classes_in_jar(file) if file.suffix == ".jar" else set()
    return class_loads.Library(classes, lambda source: is_built_file(artifact, source))


def sabotage(site: Site, artifacts: Sequence[Artifact]) -> bool:
    """Break the packages of which the log says nothing: POMs, resources, and all on Java 8."""
    hidden = [a for a in artifacts if not (class_loads.is_logged(site) and library(a).classes)]
    for file in (file for artifact in hidden for file in linked_files(site, artifact)):
        overwrite(file, SABOTAGE_MESSAGE.encode())
        if file.suffix == ".jar":
            zipfile.ZipFile(file, "w").close()
    return bool(hidden)


def _artifact(package: Package, output: Path) -> Artifact:
    for pom in repository.folder_of(output, package.name).glob("*/*.pom"):
        jar = pom.with_suffix(".jar")
        return Artifact(package, pom.parent.name, str(jar if jar.exists() else pom))
    raise Untested(f"its build did not make {package.name}")


def _name_of(pom: Path, output: Path) -> str:
    *group, artifact, _ = pom.parent.relative_to(output).parts
    return f"{'.'.join(group)}:{artifact}"


def _output(artifact: Artifact) -> Path:
    """Return the top of the folder into which a package was built."""
    group = artifact.package.name.partition(":")[0]
    return Path(artifact.file).parents[len(group.split(".")) + 2]
