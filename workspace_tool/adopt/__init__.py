"""Turn ordinary folders into repos, and declare their peers and dependencies."""
