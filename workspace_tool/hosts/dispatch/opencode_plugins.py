"""Find the plugins in a repo that opencode would run.

opencode has no trust dialog, and one of its plugin loaders ignores both `--pure` and
`OPENCODE_DISABLE_PROJECT_CONFIG`. Such a repo can therefore not be dispatched safely.
"""

import glob
import os
from collections.abc import Iterator
from itertools import product

from workspace_tool.hosts.entries.host_files import parse
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.repo.paths import self_and_parents

_PLUGIN_NAMES = ("plugin", "plugins")
_CONFIG_FILES = ("opencode.json", "opencode.jsonc")


def find_plugin(folder: str) -> str | None:
    """Return a file that is a plugin or may list one, from `folder` up to its git root."""
    for parent in self_and_parents(folder):
        if parent != os.path.expanduser("~") and (file := next(_plugin_files(parent), None)):
            return file
        if os.path.lexists(os.path.join(parent, ".git")):
            break
    return None


def _plugin_files(folder: str) -> Iterator[str]:
    own = os.path.join(folder, ".opencode")
    for name in _PLUGIN_NAMES:
        yield from glob.glob(os.path.join(glob.escape(own), name, "*.[jt]s"), include_hidden=True)
    configs = (os.path.join(*parts) for parts in product((folder, own), _CONFIG_FILES))
    yield from filter(_may_list_plugins, configs)


def _may_list_plugins(path: str) -> bool:
    try:
        config = parse(Editor(path))
    except BadInput:
        return True
    return any(config.get(key) for key in _PLUGIN_NAMES)
