"""Which layouts of an npm library hold a build that its scripts must write anew."""

import json

import pytest

from workspace_tool.change.testing.ecosystems.node.stale_builds import requiring_fresh_build
from workspace_tool.change.testing.errors import Untested


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def build(folder, manifest, files, written=()):
    write(folder, {"package.json": json.dumps(manifest), **files})
    with requiring_fresh_build(folder):
        write(folder, dict.fromkeys(written, ""))


@pytest.mark.parametrize(
    ("manifest", "files", "built"),
    [
        ({"main": "./dist/index.js"}, {"src/index.ts": ""}, "dist/index.js"),
        ({"main": "lib"}, {"source/main.js": ""}, "lib/index.js"),
        ({"main": "lib.min"}, {"src/a/b.coffee": ""}, "lib.min.js"),
        ({"main": "dist/all.js"}, {"lib/part.js": ""}, "dist/all.js"),
        ({"main": "dist/all.js"}, {"index.js": ""}, "dist/all.js"),
        ({}, {"index.ts": ""}, "index.js"),
        ({}, {"index.js": "require('./part')", "part.ts": ""}, "part.js"),
        ({"bin": {"tool": "bin/tool.js"}}, {"src/tool.ts": ""}, "bin/tool.js"),
        ({"exports": {"./a": "./a.js"}}, {"src/a.js": ""}, "a.js"),
        ({"exports": {"import": "./src/a.js", "require": "./a.cjs"}}, {"src/a.js": ""}, "a.cjs"),
        ({"main": "src/a.ts", "publishConfig": {"main": "a.js"}}, {"src/a.ts": ""}, "a.js"),
    ],
)
def test_a_committed_build_must_be_written_again(tmp_path, manifest, files, built):
    files = {built: "// from src/index.js", **files}
    with pytest.raises(Untested, match=f"no script builds {built} from"):
        build(tmp_path, manifest, files, ["docs/index.js"])
    build(tmp_path, manifest, files, [built])


def test_an_entry_point_may_only_lead_to_the_build(tmp_path):
    files = {"index.js": "export * from './lib/a.js'", "src/a.js": ""}
    build(tmp_path, {}, files, ["lib/a.js"])
    assert (tmp_path / "index.js").exists()
    with pytest.raises(Untested, match="no script builds"):
        build(tmp_path, {}, files)


def test_a_bundler_that_skips_an_unchanged_file_finds_none(tmp_path):
    write(tmp_path, {"package.json": '{"main": "dist/a.js"}', "dist/a.js": "", "src/a.js": ""})
    with requiring_fresh_build(tmp_path):
        (tmp_path / "dist/a.js").touch(exist_ok=False)


@pytest.mark.parametrize(
    ("manifest", "files"),
    [
        ({}, {"index.js": "", "index.d.ts": "", "index.test-d.ts": "", "test/a.ts": ""}),
        ({}, {"index.js": "module.exports = require('./src')", "src/index.js": ""}),
        ({"main": "src/a.js"}, {"src/a.js": "", "src/b.js": ""}),
        ({"main": "lib/a.js"}, {"lib/a.js": "", "lib/types.ts": "", "src/addon.cc": ""}),
        ({"exports": {"browser": "./b.js", "default": "./src/a.js"}}, {"b.js": "", "src/a.js": ""}),
    ],
)
def test_code_that_was_written_by_hand_needs_no_build(tmp_path, manifest, files):
    build(tmp_path, manifest, files)
    assert all((tmp_path / name).exists() for name in files)
