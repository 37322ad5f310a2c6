"""The line that a finding gives for a value."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wsctl_manifests.documents.document import Document
from wsctl_manifests.documents.errors import line_at
from wsctl_manifests.documents.lines import ValueLines

WORDS = st.sampled_from(["a", "a", "b", "b", "c", ": ", "é", 'q"'])
VALUES = st.lists(WORDS | st.dictionaries(WORDS, WORDS, max_size=2), max_size=3) | WORDS
COLONS = st.sampled_from([": ", ": ", ": ", ":", " : ", ":\n", ": /**/\n"])


def written(value, draw):
    if isinstance(value, dict):
        pairs = (json.dumps(k) + draw(COLONS) + written(v, draw) for k, v in value.items())
        return "{" + ",\n".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ",\n".join(written(item, draw) for item in value) + "]"
    return json.dumps(value, ensure_ascii=False)


def ways(value, keys=()):
    yield keys
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from ways(value[key], (*keys, key))


@given(st.dictionaries(st.sampled_from("abc"), VALUES, min_size=2), st.data())
def test_a_json_line_agrees_with_the_parser(value, data):
    document = Document("services.json", written(value, data.draw))
    for keys in ways(value):
        *_, node = document.nodes.along(keys)
        assert document.line_of(keys) == line_at(document.text, node.head)


def test_a_repeated_json_key_has_the_line_of_the_value_that_counts():
    assert ValueLines('{"a": {"b": 1},\n"a": {\n"b": 2}}', is_toml=False).of(("a", "b")) == 3


TOML = '''\
# name = "in a comment"
text = """
[[tasks]]
name = "in a string" \\""""
name = 'x'
list = [
  ["name"],  # ]
  1979-05-27 07:32:00,
  { name = "a", b.c = [1] },
  "last",
]
[[tasks]]
name = "first"
[[tasks.steps]]
[[ "tasks" ]]
"a.b" = 1
[tasks.wsctl]
review = true
[[tasks.steps]]
name = "step"
'''
TOML_LINES = {
    ("name",): 5,
    ("list", 0, 0): 7,
    ("list", 2, "b", "c", 0): 9,
    ("list", 3): 10,
    ("list", "last"): 10,
    ("tasks", 0, "name"): 13,
    ("tasks", 0, "wsctl", "review"): 12,
    ("tasks", 1, "name"): 15,
    ("tasks", 1, "a.b"): 16,
    ("tasks", 1, "wsctl", "review"): 18,
    ("tasks", 1, "steps", 0, "name"): 20,
    ("missing",): 1,
}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_toml_value_has_its_own_line_or_else_its_parents(newline):
    document = Document("plan.toml", TOML.replace("\n", newline))
    assert {keys: document.line_of(keys) for keys in TOML_LINES} == TOML_LINES
