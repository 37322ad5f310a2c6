"""No module reads a file or a stream by itself."""

import ast
import re

import pytest

from tests.support import PROJECT

PACKAGES = ("workspace_tool", "graph/wsctl_graph", "manifests/wsctl_manifests")
UNBOUNDED = re.compile(
    r"""open | (io|os|codecs|gzip|tarfile)\.(open|fdopen|read|FileIO) | input | mmap\.mmap
    | (json|tomllib|tomli|tomlkit|pickle)\.load | shutil\.copy\w* | (ET|ElementTree)\.parse
    | subprocess\.(run|check_output|getoutput|getstatusoutput) | os\.popen
    | .*\.(read_text|read_bytes|readline|readlines|readall|communicate)
    | .*(stdin|stdout|stderr|buffer|rfile)\.read""",
    re.VERBOSE,
)
ALLOWED = {
    "base/bounded.py": {"open", "os.open", "os.read", "io.FileIO", "stream.readline"},
    # These only write, sync, lock, or ask for a folder's name.
    "base/atomic.py": {"os.open"},
    "base/locks.py": {"os.open"},
    "core/stdout.py": {"os.open"},
    "repo/paths.py": {"os.open"},
    # These open a pipe, and read it a line or a chunk at a time.
    "mcp_server/host_lines.py": {"open"},
    "base/runner.py": {"open"},
    # This reads one byte from a terminal, without waiting.
    "direct/tmux.py": {"os.open", "os.read"},
}


def unbounded_reads(source):
    calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    names = {ast.unparse(call.func) for call in calls if not opens_for_writing(call)}
    return set(filter(UNBOUNDED.fullmatch, names))


def opens_for_writing(call):
    modes = {ast.unparse(argument).strip("'b") for argument in call.args[1:2]}
    return ast.unparse(call.func) == "open" and bool(modes & {"w", "x"})


@pytest.mark.parametrize(
    "source",
    [
        "open(path).read()",
        "Path(path).read_text()",
        "json.load(file)",
        "sys.stdin.buffer.read()",
        "subprocess.run(command, capture_output=True)",
    ],
)
def test_the_search_finds_each_kind_of_read(source):
    assert unbounded_reads(source)


def test_every_read_goes_through_the_bounded_reader():
    found = {}
    for path in (path for package in PACKAGES for path in (PROJECT / package).rglob("*.py")):
        if reads := unbounded_reads(path.read_bytes()):
            found.setdefault("/".join(path.parts[-2:]), set()).update(reads)
    assert found == ALLOWED, "Use wsctl_manifests.base.bounded, or base.capture for a program."
