"""Tell which of a repo's files can affect those who take its packages by name."""
