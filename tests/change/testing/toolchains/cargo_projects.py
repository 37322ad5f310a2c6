import os
import subprocess
from pathlib import Path

from tests.change.testing.toolchains.projects import Projects
from tests.support import require_program

# Read before the home folder is fenced off.
RUSTUP_HOME = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))


def manifest(name, *dependencies, version="1.0.0"):
    package = f'[package]\nname = "{name}"\nversion = "{version}"\nedition = "2021"\n'
    return "\n".join([package, "[dependencies]", *dependencies, ""])


class CargoProjects(Projects):
    call = "lib::value()"

    def __init__(self, tree, home, shared, monkeypatch):
        super().__init__(tree)
        require_program("cargo")
        self.home = home / ".cargo"
        self.user_caches = [self.home]
        self.home.mkdir()
        (self.home / "config.toml").write_text(
            '[source.crates-io]\nreplace-with = "releases"\n'
            f"[source.releases]\ndirectory = '{self.home / 'releases'}'\n"
            # Some users let all their projects share one folder of compiled crates.
            f"[build]\ntarget-dir = '{self.home / 'target'}'\n"
        )
        monkeypatch.setenv("CARGO_HOME", str(self.home))
        monkeypatch.setenv("CARGO_NET_OFFLINE", "true")
        monkeypatch.setenv("RUSTUP_HOME", RUSTUP_HOME)
        self.release("lib-1", self.lib_files())
        mid = {"Cargo.toml": manifest("mid", 'lib = "1"'), "src/lib.rs": "pub use lib::value;\n"}
        self.release("mid", mid)

    def release(self, folder, files):
        for path, content in {**files, ".cargo-checksum.json": '{"files": {}}'}.items():
            file = self.home / "releases" / folder / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(content)

    def lib_files(self, value=1, *, function="value", version="1.0.0", note=""):
        code = f'pub fn {function}() -> i32 {{ {value} }}\npub static NOTE: &str = "{note}";\n'
        return {"Cargo.toml": manifest("lib", version=version), "src/lib.rs": code}

    def monorepo_files(self, value):
        def member(name, *dependencies):
            return manifest(name, *dependencies).replace('= "1.0.0"', "= { workspace = true }")

        return {
            "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n'
            '[workspace.package]\nversion = "2.0.0"\n[workspace.dependencies]\n'
            'lib-core = { path = "crates/core", version = "=2.0.0" }\n',
            "crates/core/Cargo.toml": member("lib-core"),
            "crates/core/src/lib.rs": self.lib_files(value)["src/lib.rs"],
            "crates/lib/Cargo.toml": member("lib", "lib-core = { workspace = true }"),
            "crates/lib/src/lib.rs": "pub use lib_core::value;\n",
        }

    def app_files(self, name, tests, uses="lib"):
        code = "".join(
            f'#[test]\nfn {test.lower()}() {{ assert!({check}, "wrong"); }}\n'
            for test, check in tests.items()
        )
        code = code.replace("lib::", f"{uses}::")
        return {"Cargo.toml": manifest(name, f'{uses} = "1.0"'), "src/lib.rs": code}

    def app(self, name, *arguments, is_locked=True, **options):
        folder = super().app(name, *arguments, **options)
        if is_locked:
            subprocess.run(["cargo", "generate-lockfile", "--quiet"], cwd=folder, check=True)
            self.tree.commit(name)
        return folder
