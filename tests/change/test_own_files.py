"""What wsctl writes is never a change, and what the user writes always is."""

import pytest

from tests.support import symlink
from workspace_tool.change.diff import changed_files, uncommitted_files
from workspace_tool.change.tree_id import commit_tree_id, tree_id
from workspace_tool.hosts.registry import HOSTS

USERS_FILES = {
    "AGENTS.md": "# Rules\n\nBe brief.",
    ".mcp.json": '{"mcpServers": {"db": {"command": "db"}}}',
    ".claude/settings.json": '{\n\t"model": "x",\n\t"hooks": {"Stop": []}\n}\n',
    ".codex/config.toml": '# Ours.\nmodel = "x"\n',
    ".codex/hooks.json": "{}\n",
    ".cursor/mcp.json": '{\n  "mcpServers": {}\n}\n',
    ".gemini/settings.json": '{\n  // Ours.\n  "theme": "dark"\n}\n',
    "opencode.jsonc": '{\n  "model": "x",\n}\n',
}


def install_everything(tree, at="lib"):
    for name, host in HOSTS.items():
        if not host.is_per_user:
            tree.json(at, "install", name)


def assert_unchanged(tree, before):
    folder = str(tree / "lib")
    assert changed_files(folder, "main").files == uncommitted_files(folder) == []
    assert tree_id(folder) == before


@pytest.mark.parametrize("newline", [None, "\n", "\r\n"], ids=["new files", "LF", "CRLF"])
def test_installing_and_mail_change_nothing(tree, newline):
    tree.repo("app", consumes=["lib"])
    tree.repo("lib", provides=["app"])
    tree.write("lib/.gitattributes", "* text=auto\n")
    for path, text in USERS_FILES.items() if newline else ():
        tree.write(f"lib/{path}", text.replace("\n", newline))
    tree.commit("lib")
    before = tree_id(tree / "lib")
    install_everything(tree)
    tree.json("lib", "install", "claude-code", "--wake", "--allow")
    tree.git("lib", "add", "-f", ".claude/settings.local.json")
    tree.json("lib", "messages", "send", "--to", "app", "-s", "Hello", "--body", "There")
    assert_unchanged(tree, before)
    tree.git("lib", "switch", "-qc", "adopt")
    tree.commit("lib")
    assert_unchanged(tree, before)
    assert commit_tree_id(tree / "lib", "HEAD") == before


def test_setup_changes_nothing_in_a_repo_that_is_the_root(tree):
    tree.write("lib/package.json", {"name": "lib", "workspaces": ["pk/*"]})
    tree.commit("lib")
    before = tree_id(tree / "lib")
    tree.repo("lib/pk/inner")
    tree.write("lib/wsctl.toml", "")
    tree.run("lib", "setup", "--yes", "--host", "opencode")
    assert (tree / "lib/pk/inner/AGENTS.md").exists()
    assert_unchanged(tree, before)


def test_the_block_is_found_behind_a_link(tree):
    tree.repo("lib")
    rules = tree.write("lib/CLAUDE.md", "# Rules\n")
    symlink(tree / "lib/AGENTS.md", "CLAUDE.md")
    tree.commit("lib")
    before = tree_id(tree / "lib")
    tree.json("lib", "install", "opencode")
    assert "wsctl:begin" in rules.read_text()
    assert_unchanged(tree, before)


def test_the_server_entry_of_an_earlier_release_is_wsctls(tree):
    tree.commit(tree.repo("lib"))
    before = tree_id(tree / "lib")
    entry = {"type": "stdio", "command": "wsctl", "args": ["mcp"]}
    for extra in ({}, {"env": {"WSCTL_MCP_PAGE_SIZE": "60000"}}):
        tree.write("lib/.mcp.json", {"mcpServers": {"wsctl": entry | extra}})
        assert_unchanged(tree, before)


def build_installed(tree):
    tree.repo("lib")
    tree.write("lib/AGENTS.md", "# Rules\n")
    install_everything(tree)
    tree.commit("lib")
    tree.write("tree-id", tree_id(tree / "lib"))


@pytest.fixture
def installed(copy_of):
    """A repo in which every host is installed and committed."""
    return copy_of(build_installed)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("AGENTS.md", "# Rules", "# Our rules"),
        ("AGENTS.md", "wsctl:end -->\n", "wsctl:end -->\nBe brief.\n"),
        ("AGENTS.md", "## Requests between repos", "## Requests between repos\nBe brief."),
        ("AGENTS.md", "<!-- wsctl:end -->", ""),
        (".agents/skills/wsctl/SKILL.md", "## When to ask", "## When we ask"),
        (".mcp.json", '"mcpServers": {', '"mcpServers": {"db": {"command": "db"},'),
        (".mcp.json", '"command"', '"timeout": 5, "command"'),
        (".mcp.json", "{", "not JSON"),
        (".claude/settings.json", '"timeout": 30', '"timeout": 31'),
        (".claude/settings.json", "{", '{"model": "x",'),
        (".codex/config.toml", "args =", "# Needed for mail.\nargs ="),
        (".gemini/settings.json", '"args"', '/* Needed for mail. */ "args"'),
    ],
)
def test_an_edit_to_a_shared_file_is_a_change(installed, path, old, new):
    text = (installed / "lib" / path).read_text(encoding="utf-8")
    assert old in text
    installed.write(f"lib/{path}", text.replace(old, new, 1))
    assert uncommitted_files(str(installed / "lib")) == [path]
    assert tree_id(installed / "lib") != (installed / "tree-id").read_text()


def test_deleting_a_shared_file_counts_only_if_the_user_had_lines_in_it(installed):
    (installed / "lib/AGENTS.md").unlink()
    (installed / "lib/.mcp.json").unlink()
    assert changed_files(str(installed / "lib")).files == ["AGENTS.md"]


def test_edited_settings_are_work_to_protect_but_no_change_for_consumers(installed):
    installed.repo("lib", owners=["@me"])
    assert uncommitted_files(str(installed / "lib")) == [".prd_plugin/services.json"]
    assert changed_files(str(installed / "lib")).files == []
    assert tree_id(installed / "lib") == (installed / "tree-id").read_text()
