"""The same small projects for each compiled toolchain, and their releases in a local folder.

`lib` 1.0.0 is released, and its `value()` is 1. So is `mid` 1.0.0, which passes that value on.
A dependant is described by its tests: each has a name, and an expression that must be true.
"""

import zipfile
from abc import ABC, abstractmethod

from tests.change.testing.support import plain_repo

UNRELEASED = "this text is only in the working copy"


class Projects(ABC):
    """Writes projects into a tree. A subclass sets its toolchain up to work offline."""

    call = ""
    """The expression that calls `value()`."""

    def __init__(self, tree):
        self.tree = tree
        self.user_caches = []

    @abstractmethod
    def lib_files(self, value=1, *, function="value", version="1.0.0", note=""):
        """Return the files of `lib`."""

    @abstractmethod
    def monorepo_files(self, value):
        """Return a repo in which `lib` takes its value from a second package, `core`."""

    @abstractmethod
    def app_files(self, name, tests, uses="lib"):
        """Return the files of a dependant that has these tests."""

    def change_lib(self, value=2, *, version="1.1.0", **options):
        """Commit `lib` as it was released, and then edit its working copy."""
        edited = self.lib_files(value, version=version, note=UNRELEASED, **options)
        self.change("lib", self.lib_files(), edited)

    def change(self, repo, before, after):
        plain_repo(self.tree, repo, before)
        for path, content in after.items():
            self.tree.write(f"{repo}/{path}", content)

    def app(self, name, expects=1, *, tests=None, uses="lib", files=None, **settings):
        """Make a dependant. By default its one test expects a value of `lib`."""
        tests = {"Value": f"{self.call} == {expects}"} if tests is None else tests
        files = self.app_files(name, tests, uses) | (files or {})
        return plain_repo(self.tree, name, files, **settings)

    def leaks(self):
        """Return the files in the user's package caches that hold the working copy's code."""
        files = [file for top in self.user_caches for file in top.rglob("*") if file.is_file()]
        assert files, "The toolchain did not use the caches that are searched."
        return [file for file in files if UNRELEASED.encode() in _unpacked(file)]


def _unpacked(file):
    if file.suffix not in (".jar", ".zip"):
        return file.read_bytes()
    with zipfile.ZipFile(file) as archive:
        return b"".join(map(archive.read, archive.namelist()))
