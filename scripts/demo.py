"""A tour of wsctl, on a temporary copy of the fixture company."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

COMPANY = Path(__file__).parent.parent / "fixtures" / "company"
ASKER, ANSWERER = "shop/storefront", "analytics"

TOUR = [
    ("Who can reach whom?", ".", "destinations --graph"),
    ("What is unstable?", ".", "audit"),
    (
        "An agent in storefront asks analytics for something.",
        ASKER,
        "messages send --to analytics -s 'Count refunds' --body 'Add refunds to the funnel.'",
    ),
    ("Days later, an agent in analytics finds it.", ANSWERER, "messages check"),
    ("", ANSWERER, "messages show storefront:REQ-001"),
    ("It takes the work on, and answers.", ANSWERER, "messages import storefront:REQ-001"),
    ("", ANSWERER, "messages reply storefront:REQ-001 --resolve done --body 'It is live.'"),
    ("analytics never declared storefront, yet the answer gets home.", ASKER, "messages sent"),
    ("", ASKER, "messages show REQ-001"),
]


def main():
    env = {
        name: value for name, value in os.environ.items() if not name.startswith(("WSCTL_", "PRD_"))
    }
    with tempfile.TemporaryDirectory() as folder:
        tree = shutil.copytree(COMPANY, Path(folder, "company"))
        for caption, place, command in TOUR:
            print(
                f"\n# {caption}" if caption else "",
                f"{place} $ wsctl {command}",
                sep="\n",
                flush=True,
            )
            wsctl = [sys.executable, "-m", "workspace_tool", *shlex.split(command)]
            subprocess.run(wsctl, cwd=tree / place, env=env, check=True)


if __name__ == "__main__":
    main()
