import subprocess
import zipfile

from tests.change.testing.toolchains.projects import Projects
from tests.support import require_program


def go_mod(name, *requires):
    lines = "".join(f"require example.com/{each} v1.0.0\n" for each in requires)
    return f"module example.com/{name}\n\ngo 1.18\n\n{lines}"


def passing_on(name, source):
    return (
        f'package {name}\n\nimport "example.com/{source}"\n\n'
        f"func Value() int {{ return {source}.Value() }}\n"
    )


class GoProjects(Projects):
    call = "lib.Value()"

    def __init__(self, tree, home, shared, monkeypatch):
        super().__init__(tree)
        require_program("go")
        self._proxy = home / "go-proxy"
        self.user_caches = [home / "go-modules"]
        variables = {
            "GOPROXY": self._proxy.as_uri(),
            "GOSUMDB": "off",
            "GOTOOLCHAIN": "local",
            "GOPRIVATE": "",
            "GONOPROXY": "",
            "GOFLAGS": "-modcacherw",
            "GOMODCACHE": self.user_caches[0],
            "GOCACHE": shared / "go-build",
            "CGO_ENABLED": "0",
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        self.release("lib", self.lib_files())
        self.release("mid", {"go.mod": go_mod("mid", "lib"), "mid.go": passing_on("mid", "lib")})

    def release(self, name, files):
        folder = self._proxy / "example.com" / name / "@v"
        folder.mkdir(parents=True)
        (folder / "list").write_text("v1.0.0\n")
        (folder / "v1.0.0.info").write_text('{"Version": "v1.0.0"}')
        (folder / "v1.0.0.mod").write_text(files["go.mod"])
        with zipfile.ZipFile(folder / "v1.0.0.zip", "w") as archive:
            for path, content in files.items():
                archive.writestr(f"example.com/{name}@v1.0.0/{path}", content)

    def lib_files(self, value=1, *, function="value", version="1.0.0", note="", name="lib"):
        code = f"package {name}\n\nfunc {function.title()}() int {{ return {value} }} // {note}\n"
        return {"go.mod": go_mod(name), f"{name}.go": code}

    def monorepo_files(self, value):
        core = self.lib_files(value, name="core")
        return {f"core/{path}": content for path, content in core.items()} | {
            "lib/go.mod": go_mod("lib", "core") + "replace example.com/core => ../core\n",
            "lib/lib.go": passing_on("lib", "core"),
        }

    def app_files(self, name, tests, uses="lib"):
        code = f'package {name}\n\nimport "testing"\n'
        if any(self.call in check for check in tests.values()):
            code += f'import lib "example.com/{uses}"\n'
        for test, check in tests.items():
            code += f'func Test{test}(t *testing.T) {{ if !({check}) {{ t.Error("wrong") }} }}\n'
        requires = {uses, "lib"}
        return {"go.mod": go_mod(name, *sorted(requires)), "app_test.go": code}

    def app(self, name, *arguments, **options):
        folder = super().app(name, *arguments, **options)
        self.go(name, "download", "all")
        return folder

    def go(self, name, *arguments, commit=None):
        """Run `go mod` as the user would, and commit what it writes."""
        subprocess.run(["go", "mod", *arguments], cwd=self.tree / name, check=True)
        self.tree.commit(commit or name)
