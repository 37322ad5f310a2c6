"""A tour of wsctl, on a temporary copy of the fixture company."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

COMPANY = Path(__file__).parent.parent / "fixtures" / "company"
SENDER, RECIPIENT = "shop/storefront", "analytics"

TOUR = [
    ("Which repos can reach each other?", ".", "destinations --graph"),
    ("What needs fixing?", ".", "audit"),
    (
        "An agent in storefront asks analytics for something.",
        SENDER,
        "messages send --to analytics -s 'Count refunds' --body 'Add refunds to the funnel.'",
    ),
    ("Days later, an agent in analytics finds it.", RECIPIENT, "messages check"),
    ("", RECIPIENT, "messages show storefront:REQ-001"),
    ("It accepts the work, and answers.", RECIPIENT, "messages import storefront:REQ-001"),
    ("", RECIPIENT, "messages reply storefront:REQ-001 --resolve done --body 'It is live.'"),
    ("analytics never declared storefront, but the answer still arrives.", SENDER, "messages sent"),
    ("", SENDER, "messages show REQ-001"),
]


def main():
    env = {
        name: value for name, value in os.environ.items() if not name.startswith(("WSCTL_", "PRD_"))
    }
    with tempfile.TemporaryDirectory() as folder:
        tree = shutil.copytree(COMPANY, Path(folder, "company"))
        for caption, repo, command in TOUR:
            print(
                f"\n# {caption}" if caption else "",
                f"{repo} $ wsctl {command}",
                sep="\n",
                flush=True,
            )
            wsctl = [sys.executable, "-m", "workspace_tool", *shlex.split(command)]
            subprocess.run(wsctl, cwd=tree / repo, env=env, check=True)


if __name__ == "__main__":
    main()
