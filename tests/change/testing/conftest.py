import os
import sys
from pathlib import Path

import pytest

from tests.change.testing.registry import Registry
from tests.change.testing.support import (
    JS_LIB,
    JS_MID,
    PY_LIB,
    PY_LIB_WITHOUT_OLD,
    PY_MID,
    python_lib,
)


@pytest.fixture(scope="session")
def registry(tmp_path_factory):
    """The releases. `wrapper` is somebody else's package, which pins an older `lib`."""
    served = Registry(tmp_path_factory.mktemp("registry"))
    served.publish_pytest()
    served.publish_wheel("lib", "1.0.0", {"lib/__init__.py": PY_LIB})
    served.publish_wheel("mid", "1.0.0", {"mid/__init__.py": PY_MID}, ["lib"])
    for version in ("1.0.0", "2.0.0"):
        served.publish_wheel("helper", version, {"helper.py": f"VERSION = {version!r}\n"})
    for version in ("0.9.0", "1.0.0"):
        served.publish_tarball("lib", version, {"index.js": JS_LIB})
    served.publish_tarball("mid", "1.0.0", {"index.js": JS_MID}, dependencies={"lib": "^1.0.0"})
    served.publish_tarball("wrapper", "1.0.0", {"index.js": JS_MID}, dependencies={"lib": "0.9.0"})
    yield served
    served.close()


@pytest.fixture
def without_old(tree):
    """`lib` has lost `old`, and that is not committed."""
    python_lib(tree)
    tree.write("lib/src/lib/__init__.py", PY_LIB_WITHOUT_OLD)
    return tree


@pytest.fixture(autouse=True)
def only_the_local_registry(fenced_home, registry, monkeypatch):
    """Point every package manager at the loopback registry, and at nothing else."""
    for name in list(os.environ):
        if name.upper().startswith(("PIP_", "UV_", "NPM_", "YARN_", "POETRY_", "COREPACK_")):
            monkeypatch.delenv(name)
    variables = {
        "XDG_CACHE_HOME": fenced_home / "cache",
        "UV_DEFAULT_INDEX": f"{registry.url}/simple",
        "UV_CACHE_DIR": registry.folder / "uv-cache",
        "UV_PYTHON_DOWNLOADS": "never",
        "PIP_INDEX_URL": f"{registry.url}/simple",
        "PIP_CONFIG_FILE": os.devnull,
        "npm_config_registry": f"{registry.url}/npm/",
        "YARN_NPM_REGISTRY_SERVER": f"{registry.url}/npm",
        "YARN_UNSAFE_HTTP_WHITELIST": "127.0.0.1",
        "NO_PROXY": "127.0.0.1",
        "NODE_COMPILE_CACHE": registry.folder / "node-cache",
        # uv takes the first Python on PATH, and a version manager's script is slow.
        "PATH": f"{Path(sys._base_executable).resolve().parent}{os.pathsep}{os.environ['PATH']}",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    (fenced_home / ".npmrc").write_text(f"registry={registry.url}/npm/\n")
    (fenced_home / ".yarnrc").write_text(f'registry "{registry.url}/npm/"\n')
