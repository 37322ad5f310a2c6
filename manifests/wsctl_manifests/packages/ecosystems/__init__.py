"""One reader for each kind of package file, and the table that selects one by a file's name."""

import fnmatch
import importlib
import re
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from wsctl_manifests.packages.ecosystems.base import FileCache, PackageInfo


class Reader(NamedTuple):
    """A function that reads a kind of file. Names are compared within one `ecosystem`."""

    ecosystem: str
    target: str
    """`module:function` in this package. It is imported when the first such file is met."""
    patterns: str
    """File names in any letter case, optionally with their folder, separated by spaces."""

    def read(self, path: str, files: "FileCache") -> "PackageInfo":
        """Read a file. Raise `ParseError` if it is invalid."""
        module, _, function = self.target.partition(":")
        reader = getattr(importlib.import_module(f"{__name__}.{module}"), function)
        package: PackageInfo = reader(path, files)
        return package


READERS = (
    Reader("python", "python.pyproject:read", "pyproject.toml"),
    Reader("python", "python.pyproject:read_pipfile", "pipfile"),
    Reader("python", "python.setuptools:read_cfg", "setup.cfg"),
    Reader("python", "python.setuptools:read_script", "setup.py"),
    Reader(
        "python",
        "python.pip:read",
        "*requirements*.txt *requirements*.in requirements/*.txt requirements/*.in",
    ),
    Reader(
        "python",
        "python.conda:read",
        "environment.yml environment.yaml environment[-_.]*.yml environment[-_.]*.yaml "
        "*[-_]environment.yml *[-_]environment.yaml conda.yml conda.yaml",
    ),
    Reader("python", "python.pyproject:read_pixi", "pixi.toml"),
    Reader("npm", "npm:read", "package.json"),
    Reader("npm", "npm:read_pnpm_workspace", "pnpm-workspace.yaml"),
    Reader("npm", "npm:read_lerna", "lerna.json"),
    Reader("cargo", "cargo:read", "cargo.toml"),
    Reader("go", "go:read", "go.mod go.work"),
    Reader("jvm", "maven:read", "pom.xml"),
    Reader("jvm", "gradle.settings:read", "settings.gradle settings.gradle.kts"),
    Reader("jvm", "gradle.build:read", "*.gradle *.gradle.kts"),
    Reader("jvm", "gradle.catalog:read", "*.versions.toml"),
    Reader(
        "nuget",
        "dotnet:read",
        "*.csproj *.fsproj *.vbproj directory.*.props directory.build.targets",
    ),
    Reader("nuget", "dotnet:read_packages_config", "packages.config"),
    Reader("ruby", "ruby:read_gemspec", "*.gemspec"),
    Reader("ruby", "ruby:read_gemfile", "gemfile gems.rb"),
    Reader("composer", "composer:read", "composer.json"),
    Reader("terraform", "terraform:read", "*.tf *.tofu terragrunt.hcl"),
    Reader("terraform", "terraform:read_json", "*.tf.json"),
    Reader(
        "image",
        "docker:read_compose",
        "compose.yml compose.yaml compose[.-]*.yml compose[.-]*.yaml "
        "*docker-compose*.yml *docker-compose*.yaml",
    ),
    Reader(
        "image",
        "docker:read_dockerfile",
        "*dockerfile dockerfile[._-]* containerfile containerfile.*",
    ),
    Reader("helm", "helm:read", "chart.yaml"),
    Reader("git", "submodules:read", ".gitmodules"),
    Reader("ci", "ci:read_github", "workflows/*.yml workflows/*.yaml action.yml action.yaml"),
    Reader("ci", "ci:read_gitlab", "*.gitlab-ci.yml *.gitlab-ci.yaml"),
    Reader("backstage", "backstage:read", "catalog-info.yaml catalog-info.yml"),
)

UNSUPPORTED = {
    name: tool
    for tool, names in {
        "Bazel": "MODULE.bazel WORKSPACE WORKSPACE.bazel BUILD.bazel",
        "Buck": "BUCK",
        "Cabal": "cabal.project stack.yaml *.cabal",
        "Clojure": "deps.edn project.clj",
        "CMake": "CMakeLists.txt",
        "CocoaPods": "Podfile *.podspec",
        "Conan": "conanfile.txt conanfile.py",
        "Conda recipe": "recipe/meta.yaml recipe/recipe.yaml conda.recipe/meta.yaml "
        "conda-recipe/meta.yaml conda/meta.yaml",
        "Crystal": "shard.yml",
        "Dart": "pubspec.yaml",
        "Deno": "deno.json deno.jsonc",
        "Dune": "dune-project",
        "Gleam": "gleam.toml",
        "Ivy": "ivy.xml",
        "Julia": "Project.toml",
        "Kustomize": "kustomization.yaml",
        "Meson": "meson.build",
        "Mix": "mix.exs",
        "Nix": "flake.nix",
        "Paket": "paket.dependencies",
        "Perl": "cpanfile Makefile.PL",
        "pnpm's JSON5": "package.json5",
        "pnpm's or hpack's YAML": "package.yaml",
        "R": "DESCRIPTION",
        "Rebar": "rebar.config",
        "sbt": "build.sbt",
        "Swift": "Package.swift",
        "vcpkg": "vcpkg.json",
        "Zig": "build.zig.zon",
    }.items()
    for name in names.split()
}
"""The build files that have no reader, and the tool of each."""

PROJECT_FILES = ("pyproject.toml", "package.json", "Cargo.toml", "go.mod", "go.work")
"""The files that mark the top of a project."""

_SUPPORTING_FILES = ("gradle.properties", "requirements.yaml")
_PATTERNS = [pattern for reader in READERS for pattern in reader.patterns.split()]
_ENDINGS = tuple({re.split("[*/]", pattern)[-1] for pattern in _PATTERNS} - {""})
_BEGINNINGS = ("dockerfile", "containerfile")
_ABOUT_A_FILE = (".dockerignore", ".md", ".j2", ".jinja", ".tmpl", ".tpl", ".template", ".orig")


def reader_for(folder_name: str, name: str) -> Reader | None:
    """Return the reader for a file, if there is one."""
    name = name.lower()
    if not (name.endswith(_ENDINGS) or name.startswith(_BEGINNINGS)):
        return None
    match = _selector().match(f"{folder_name.lower()}/{name}")
    if not match or not match.lastgroup or name.endswith(_ABOUT_A_FILE) or name.startswith("._"):
        return None
    return READERS[int(match.lastgroup[1:])]


def is_package_file(relative_path: str) -> bool:
    """Return whether the readers may open a file to learn what its repo publishes."""
    *folders, name = relative_path.replace("\\", "/").split("/")
    is_parent_pom = name.endswith(".xml") and "pom" in name
    if name in _SUPPORTING_FILES or is_parent_pom:
        return True
    return reader_for(folders[-1] if folders else "", name) is not None


def unsupported_tool(folder_name: str, name: str) -> str | None:
    """Return the tool of a build file that has no reader."""
    by_name = UNSUPPORTED.get(name) or UNSUPPORTED.get("*." + name.rpartition(".")[2])
    return by_name or UNSUPPORTED.get(f"{folder_name}/{name}")


@cache
def _selector() -> re.Pattern[str]:
    def translate(pattern: str) -> str:
        return ("" if "/" in pattern else "[^/]*+/") + fnmatch.translate(pattern)

    groups = ("|".join(map(translate, reader.patterns.split())) for reader in READERS)
    return re.compile("|".join(f"(?P<r{index}>{group})" for index, group in enumerate(groups)))
