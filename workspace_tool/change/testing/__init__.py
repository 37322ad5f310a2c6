"""`wsctl test`: run each dependant's own tests against the working copy of a change.

`run` is the use case. It makes a `plan`, and asks `verdict` to judge each dependant. A verdict
compares trials: a `trial` installs the dependant in a `workbench`, links packages from `builds`,
proves that, and runs the tests. What differs between languages is in `ecosystems`.
"""
