"""The state of waking: which sessions are watching a repo, and what has woken them."""
