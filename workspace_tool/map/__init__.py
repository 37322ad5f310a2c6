"""Questions about the tree: its repos, their routes and dependencies, and exports of both."""
