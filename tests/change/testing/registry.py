"""A Python index and an npm registry on the loopback address."""

import base64
import ensurepip
import hashlib
import io
import json
import shutil
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.change.testing.backend import write_wheel

_PYTEST_MODULES = ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "colorama")


class _Handler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def guess_type(self, path):
        return "application/json" if "npm" in Path(path).parts[-3:-1] else super().guess_type(path)


class Registry:
    def __init__(self, folder):
        self.folder = folder
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder))
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def publish_wheel(self, name, version, files, requires=(), scripts=""):
        folder = self.folder / "simple" / name
        folder.mkdir(parents=True, exist_ok=True)
        write_wheel(folder, name, version, files, requires, scripts)

    def publish_pytest(self):
        """Publish a wheel that points at a copy of this pytest, so that its bytecode is reused."""
        installed, copy = Path(pytest.__file__).parent.parent, self.folder / "pytest"
        for name in _PYTEST_MODULES:
            for folder in (*installed.glob(name), *installed.glob(f"{name}-*.dist-info")):
                shutil.copytree(folder, copy / folder.name)
        shutil.copy(installed / "py.py", copy)
        script = "pytest = pytest:console_main"
        self.publish_wheel("pytest", pytest.__version__, {"pytest.pth": str(copy)}, scripts=script)

    def publish_pip(self):
        """Publish the wheel of pip that this Python carries."""
        found = [Path(ensurepip.__file__).with_name("_bundled"), Path("/usr/share/python-wheels")]
        wheel = next(wheel for each in found for wheel in each.glob("pip-*.whl"))
        with zipfile.ZipFile(wheel) as archive:
            files = {n: archive.read(n) for n in archive.namelist() if n.startswith("pip/")}
        self.publish_wheel("pip", wheel.name.split("-")[1], files)

    def publish_tarball(self, name, version, files, **fields):
        manifest = {"name": name, "version": version, **fields}
        data = io.BytesIO()
        with tarfile.open(fileobj=data, mode="w:gz") as archive:
            for path, content in {"package.json": json.dumps(manifest), **files}.items():
                member = tarfile.TarInfo(f"package/{path}")
                member.size = len(content.encode())
                archive.addfile(member, io.BytesIO(content.encode()))
        tarball = self.folder / "tarballs" / f"{name}-{version}.tgz"
        document = self.folder / "npm" / name
        for file in (tarball, document):
            file.parent.mkdir(parents=True, exist_ok=True)
        tarball.write_bytes(data.getvalue())
        manifest["dist"] = {
            "tarball": f"{self.url}/tarballs/{name}-{version}.tgz",
            "shasum": hashlib.sha1(data.getvalue()).hexdigest(),
            "integrity": "sha512-"
            + base64.b64encode(hashlib.sha512(data.getvalue()).digest()).decode(),
        }
        versions = json.loads(document.read_text())["versions"] if document.exists() else {}
        versions[version] = manifest
        times = dict.fromkeys(versions, "2020-01-01T00:00:00Z")
        fields = {
            "name": name,
            "dist-tags": {"latest": version},
            "versions": versions,
            "time": times,
        }
        document.write_text(json.dumps(fields))
