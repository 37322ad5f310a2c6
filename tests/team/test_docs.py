import os
import re
import shlex
import subprocess

from tests.support import PROJECT, WSCTL, require_program


def test_documented_quick_start_works(tree):
    page = (PROJECT / "docs/workspace.md").read_text(encoding="utf-8")
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    for name in ("storefront", "billing"):
        os.mkdir(tree / name)
    command = [require_program("bash"), "-ec", f'wsctl() {{ {shlex.join(WSCTL)} "$@"; }}\n{script}']
    done = subprocess.run(command, cwd=tree.root, capture_output=True, encoding="utf-8", check=True)
    assert re.search(r"lobby  tamsin-alpha .*\n  │ @ledger is the refund API merged", done.stdout)
