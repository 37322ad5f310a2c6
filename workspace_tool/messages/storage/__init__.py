"""The files of one repo's mail: packages, records, groups and the journal."""
