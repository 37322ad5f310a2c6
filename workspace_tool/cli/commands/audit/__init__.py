"""`wsctl audit`: the command and its output formats."""
