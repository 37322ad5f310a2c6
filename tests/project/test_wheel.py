import os
import subprocess
import sys
import zipfile

from tests.support import PROJECT


def test_the_wheel_alone_runs_the_main_job(company, tmp_path):
    """The dependencies come from this environment, and the three packages from the wheel."""
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=PROJECT, capture_output=True, check=True)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site := tmp_path / "site")
    packages = ["workspace_tool", "wsctl_graph", "wsctl_manifests"]
    assert sorted(marker.parent.name for marker in site.glob("*/py.typed")) == packages

    env = {"PYTHONPATH": str(site), "WSCTL_OPERATOR": "1"}
    where = [sys.executable, "-c", "import workspace_tool; print(workspace_tool.__file__)"]
    assert str(site) in subprocess.check_output(where, env=os.environ | env, text=True)
    for command in [
        "messages send --to billing -s subject --body body",
        "graph export -o map.html",
        "chat post --body hello",
        "install opencode --wake",
    ]:
        assert company.spawn("shop/storefront", *command.split(), env=env).code == 0, command
