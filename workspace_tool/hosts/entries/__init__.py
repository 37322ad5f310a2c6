"""The kinds of entry that wsctl adds to a host's files, and how to edit those files."""
