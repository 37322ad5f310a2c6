"""A build backend with no requirements, which the tests' projects carry in their own folders.

It ships what is in `src/`. The package index of the tests makes its wheels with it too.
"""

import tomllib
import zipfile
from pathlib import Path


def write_wheel(folder, name, version, files, requires=(), scripts=""):
    stem = f"{name.replace('-', '_')}-{version}"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    metadata += "".join(f"Requires-Dist: {each}\n" for each in requires)
    files = files | {
        f"{stem}.dist-info/METADATA": metadata,
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{stem}.dist-info/entry_points.txt": f"[console_scripts]\n{scripts}\n",
    }
    record = f"{stem}.dist-info/RECORD"
    files[record] = "".join(f"{path},,\n" for path in [*files, record])
    wheel = Path(folder, f"{stem}-py3-none-any.whl")
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return wheel.name


def _build(folder, files):
    project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
    return write_wheel(folder, project["name"], project["version"], files, project["dependencies"])


def build_wheel(folder, config_settings=None, metadata_directory=None):
    sources = Path("src").rglob("*.py")
    return _build(folder, {p.relative_to("src").as_posix(): p.read_bytes() for p in sources})


def build_editable(folder, config_settings=None, metadata_directory=None):
    return _build(folder, {f"{Path.cwd().name}.pth": str(Path("src").resolve())})
