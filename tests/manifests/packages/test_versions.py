"""Each ecosystem's rules for versions and ranges."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wsctl_manifests.packages.versions import rules_for
from wsctl_manifests.packages.versions.base import InvalidRange

# ecosystem, range, version, the range widened, the range raised
REWRITES = [
    ("python", ">=1.2,<2", "2.0.0", ">=1.2,<3", ">=2.0,<3"),
    ("python", ">= 1.2.0, < 2.0.0", "2.0.0", ">= 1.2.0, < 3.0.0", ">= 2.0.0, < 3.0.0"),
    ("python", "<2.3,>2", "3.0.0", "<3.1,>2", "<3.1,>=3"),
    ("python", ">=0.4,<0.5", "1.0.0", ">=0.4,<2.0", ">=1.0,<2.0"),
    ("python", ">=0.4,<0.5", "0.5.0", ">=0.4,<0.6", ">=0.5,<0.6"),
    ("python", ">=1,<2.0a0", "2.0.0", ">=1,<3.0a0", ">=2,<3.0a0"),
    ("python", "<=1.9", "2.0.1", "<=2.0.1", ">=2.0.1,<=2.0.1"),
    ("python", ">=1", "1.3.0", ">=1", ">=1.3"),
    ("python", "", "2.0.0", "", ">=2.0.0"),
    ("python", "*", "2.0.0", "*", ">=2.0.0"),
    ("python", "==1.2.3", "2.0.0", "==2.0.0", "==2.0.0"),
    ("python", "1.2.3", "2.0.0", "2.0.0", "2.0.0"),
    ("python", "~=1.2", "2.0.0", ">=1.2,<3", "~=2.0"),
    ("python", "~=1.2", "1.2.5", "~=1.2", ">=1.2.5,~=1.2"),
    ("python", "~=1.2.3", "1.3.0", ">=1.2.3,<1.4", "~=1.3.0"),
    ("python", "==1.*", "2.0.0", ">=1,<3", "==2.*"),
    ("python", "^1.2", "2.0.0", ">=1.2,<3", "^2.0"),
    ("python", "^0.4.1", "0.5.0", ">=0.4.1,<0.6", "^0.5.0"),
    ("python", "=1.2", "1.3.0", ">=1.2,<1.4", "=1.3"),
    ("python", ">=1,!=1.5.*,<2", "2.0.0", ">=1,!=1.5.*,<3", ">=2,!=1.5.*,<3"),
    ("python", ">=1,<2", "2.0.0rc1", ">=1,<3", ">=2.0.0rc1,<3"),
    ("python", ">=2.0.0.dev0", "2.0.0", ">=2.0.0.dev0", ">=2.0.0.dev0"),
    ("python", ">=1,!=2.0.0", "2.0.0", None, None),
    ("python", ">=3", "2.0.0", None, None),
    ("python", "==3.0.0", "2.0.0", None, None),
    ("npm", "^1.2.0", "2.0.0", "^1.2.0 || ^2.0.0", "^2.0.0"),
    ("npm", "^1||^2", "3.0.0", "^1||^2||^3", "^3"),
    ("npm", "^1 || ^2 || ^3", "2.1.0", "^1 || ^2 || ^3", "^2.1 || ^3"),
    ("npm", "~0.18.0", "0.19.0", "~0.18.0 || ~0.19.0", "~0.19.0"),
    ("npm", "0.18.0", "0.19.0", "0.19.0", "0.19.0"),
    ("npm", "v1.0.0", "2.0.0", "v2.0.0", "v2.0.0"),
    ("npm", "1.x", "2.0.0", "1.x || 2.x", "2.x"),
    ("npm", "1", "1.2.0", "1", ">=1.2.0 1"),
    ("npm", ">= 1.0.0 < 2", "2.0.0", ">= 1.0.0 < 3", ">= 2.0.0 < 3"),
    ("npm", "1.0.0 - 1.9.0", "2.0.0", "1.0.0 - 1.9.0 || >=2.0.0 <=2.0.0", ">=2.0.0 <=2.0.0"),
    ("npm", "^1.0.0", "2.0.0-rc.1", "^1.0.0 || ^2.0.0-rc.1", "^2.0.0-rc.1"),
    ("npm", ">=1.0.0", "2.0.0-rc.1", ">=2.0.0-rc.1", ">=2.0.0-rc.1"),
    ("npm", "workspace:^1.0.0", "2.0.0", "workspace:^1.0.0 || ^2.0.0", "workspace:^2.0.0"),
    ("npm", "workspace:*", "2.0.0", "workspace:*", "workspace:*"),
    ("npm", "*", "2.0.0", "*", ">=2.0.0"),
    ("cargo", "1.2", "2.0.0", "2.0", "2.0"),
    ("cargo", "1", "1.3.0", "1", "1.3"),
    ("cargo", "0.4.1", "0.5.0", "0.5.0", "0.5.0"),
    ("cargo", "=1.2.3", "1.2.4", "=1.2.4", "=1.2.4"),
    ("cargo", ">=1.2, <2", "2.0.0", ">=1.2, <3", ">=2.0, <3"),
    ("cargo", "1.*", "2.0.0", "2.*", "2.*"),
    ("composer", "~1.2", "1.9.0", "~1.2", "~1.9"),
    ("composer", "^1.2|^2.0", "3.0.0", "^1.2|^2.0|^3.0", "^3.0"),
    ("go", "v1.2.0", "2.0.0", "v2.0.0", "v2.0.0"),
    ("jvm", "1.2.0", "1.3.0", "1.3.0", "1.3.0"),
    ("jvm", "[1.0,2.0)", "2.0.0", None, None),
]


@pytest.mark.parametrize(("ecosystem", "old", "version", "widened", "raised"), REWRITES)
def test_a_range_is_rewritten_in_its_own_style(ecosystem, old, version, widened, raised):
    rules = rules_for(ecosystem)
    assert (rules.widen(old, version), rules.require(old, version)) == (widened, raised)


@pytest.mark.parametrize(
    ("ecosystem", "constraint", "admitted", "excluded"),
    [
        ("python", "~1.2", "1.2.9", "1.3.0"),
        ("python", "^1.2 || ^3", "3.1", "2.0"),
        ("python", ">=1.0 <2.0", "1.5", "2.0"),
        ("npm", "~> 1.2", "1.2.9", "1.3.0"),
        ("npm", "^0.0.3", "0.0.3", "0.0.4"),
        ("cargo", "0.4", "0.4.9", "0.5.0"),
        ("cargo", "1.2.*", "1.2.9", "1.3.0"),
        ("composer", "1.2", "1.2.0", "1.2.1"),
        ("composer", ">=1.0,<2.0@dev", "1.2.0", "2.0.0"),
        ("go", "v0.9.0", "1.3.0", "2.0.0"),
        ("jvm", "(,1.0],[1.2,)", "1.0", "1.1"),
        ("nuget", "1.2.0", "3.0.0", "1.1.0"),
        ("nuget", "[1.2.0]", "1.2", "1.2.1"),
    ],
)
def test_what_a_range_admits(ecosystem, constraint, admitted, excluded):
    rules = rules_for(ecosystem)
    assert rules.admits(constraint, admitted)
    assert not rules.admits(constraint, excluded)


@pytest.mark.parametrize(
    ("ecosystem", "constraint"),
    [
        ("python", ">=banana"),
        ("python", "<1,~=1"),
        ("npm", "next"),
        ("npm", "^^1"),
        ("npm", "1 - x.y"),
        ("cargo", "1 || 2"),
        ("jvm", "${lib.version}"),
        ("ruby", "~> 1.2"),
    ],
)
def test_a_range_that_cannot_be_read_is_not_judged(ecosystem, constraint):
    with pytest.raises(InvalidRange):
        rules_for(ecosystem).admits(constraint, "2.0.0")


@pytest.mark.parametrize(
    ("ecosystem", "version", "after"),
    [
        ("python", "1.4.2", ("2.0.0", "1.5.0", "1.4.3")),
        ("python", "1.4", ("2.0", "1.5", "1.4.1")),
        ("python", "0.4.2", ("0.5.0", "0.5.0", "0.4.3")),
        ("python", "2.1.0.dev0", ("3.0.0", "2.1.0", "2.1.0")),
        ("python", "1!1.0.post1", ("1!2.0", "1!1.1", "1!1.0.1")),
        ("python", "2025.3.1", (None, None, None)),
        ("npm", "0.4.2", ("0.5.0", "0.4.3", "0.4.3")),
        ("npm", "2.0.0-beta.1", ("2.0.0", "2.0.0", "2.0.0")),
        ("cargo", "0.0.3", ("0.0.4", "0.0.4", "0.0.4")),
        ("go", "0.4.2", ("0.5.0", "0.5.0", "0.4.3")),
    ],
)
def test_the_next_version(ecosystem, version, after):
    rules = rules_for(ecosystem)
    assert tuple(rules.next_version(version, bump) for bump in ("major", "minor", "patch")) == after


VERSIONS = st.tuples(*[st.integers(0, 3)] * 3)
CLAUSES = st.builds(
    lambda operator, numbers, length, tail: operator + ".".join(map(str, numbers[:length])) + tail,
    st.sampled_from(["", "=", "==", "^", "~", "~=", ">", ">=", "<", "<=", "!=", ">= "]),
    VERSIONS,
    st.integers(1, 3),
    st.sampled_from(["", "", "", ".*", ".x", "-0"]),
)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.sampled_from(["python", "npm", "cargo", "composer"]),
    st.lists(CLAUSES, min_size=1, max_size=2),
    st.sampled_from([",", " ", " || "]),
    VERSIONS,
    VERSIONS,
)
def test_a_rewritten_range_admits_the_version_and_needs_no_second_edit(
    ecosystem, clauses, separator, new, other
):
    rules, constraint = rules_for(ecosystem), separator.join(clauses)
    version, another = (".".join(map(str, each)) for each in (new, other))
    try:
        rules.admits(constraint, version)
    except InvalidRange:
        return
    for rewrite in (rules.widen, rules.require):
        result = rewrite(constraint, version)
        assert result is None or rules.admits(result, version)
        assert result is None or rewrite(result, version) == result
    raised = rules.require(constraint, version)
    assert not (raised and other < new and rules.admits(raised, another))
