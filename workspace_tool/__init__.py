"""wsctl: map a folder of repos, audit it, and carry requests between them."""
