"""Compare the JSON parser with the standard one, and check that edits are minimal."""

import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wsctl_manifests.documents import json_edit
from wsctl_manifests.documents.document import Document
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.documents.json_syntax import parse

scalars = st.none() | st.booleans() | st.integers() | st.text(max_size=6)
scalars |= st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from(["//", "#", "/*"])
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=10,
)
tables = st.dictionaries(st.text(max_size=3), values, min_size=1, max_size=4)


@st.composite
def texts(draw, of):
    text = json.dumps(
        draw(of), indent=draw(st.sampled_from([None, 2, "\t"])), ensure_ascii=draw(st.booleans())
    )
    return text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


def places(value, keys=()):
    children = value.items() if isinstance(value, dict) else ()
    for key, child in enumerate(value) if isinstance(value, list) else children:
        yield (*keys, key)
        yield from places(child, (*keys, key))


def at(value, keys):
    for key in keys:
        value = value[key]
    return value


def is_subsequence(short, long):
    remaining = iter(long)
    return all(character in remaining for character in short)


@given(texts(values))
def test_it_agrees_with_the_standard_parser(text):
    assert parse(text).value == json.loads(text)


@given(texts(values), st.data())
def test_damaged_text_is_parsed_or_reported_but_never_crashes(text, data):
    cut = data.draw(st.integers(0, len(text)))
    damaged = text[:cut] + data.draw(st.text('{}[],:"\\/*#\n1e', max_size=3)) + text[cut + 1 :]
    try:
        ours = parse(damaged).value
    except ParseError as fault:
        ours = fault
    try:
        theirs = json.loads(damaged)
    except ValueError:
        return
    assert ours == theirs or "repeated" in ours.cause


@given(texts(tables), values, st.data())
def test_replacing_changes_only_the_span_of_the_value(text, new, data):
    expected = json.loads(text)
    keys = data.draw(st.sampled_from(list(places(expected))))
    *_, node = parse(text).along(keys)
    at(expected, keys[:-1])[keys[-1]] = new
    edited = json_edit.put(text, keys, new)
    assert json.loads(edited) == expected
    assert edited.startswith(text[: node.start])
    assert edited.endswith(text[node.end :])


@given(texts(tables), values, st.data())
def test_adding_only_adds_and_removing_undoes_it(text, new, data):
    before = json.loads(text)
    containers = [k for k in [(), *places(before)] if isinstance(at(before, k), dict | list)]
    keys = data.draw(st.sampled_from(containers))
    expected = copy.deepcopy(before)
    parent = at(expected, keys)
    key = "added" if isinstance(parent, dict) else len(parent)
    parent.update({key: new}) if isinstance(parent, dict) else parent.append(new)
    edited = json_edit.put(text, (*keys, key), new)
    assert json.loads(edited) == expected
    assert is_subsequence(text, edited)
    assert json_edit.remove(edited, (*keys, key)) == text


@given(texts(tables), st.data())
def test_removing_only_removes(text, data):
    expected = json.loads(text)
    keys = data.draw(st.sampled_from(list(places(expected))))
    del at(expected, keys[:-1])[keys[-1]]
    edited = json_edit.remove(text, keys)
    assert json.loads(edited) == expected
    assert is_subsequence(edited, text)


def test_an_addition_leaves_comments_on_their_lines():
    text = '{\n  "a": 1 // about a\n}'
    assert json_edit.put(text, ("b",), 2) == '{\n  "a": 1, // about a\n  "b": 2\n}'


@pytest.mark.parametrize("member", ['"b": [1 /* why */]', '"b": 2 // why'])
def test_a_removal_that_would_drop_a_comment_is_refused(member):
    with pytest.raises(json_edit.DropsComment):
        json_edit.remove(f'{{\n  "a": 1,\n  {member}\n}}', ("b",))


@pytest.mark.parametrize(
    "text",
    [
        '{"a": 1, "a": 1}',
        '{"x": [{"": 1, "": 2}]}',
        r'{"a": 1, "a": "\u0022\u0022"}',
        r'{"a": "\"", "\u0061": "\\u0022"}',
    ],
)
def test_a_repeated_key_is_found_however_it_is_written(text):
    with pytest.raises(ParseError, match="is repeated"):
        Document("file.json", text)


def test_the_numbers_that_python_writes_are_read():
    document = Document("file.json", '{"a": NaN,\n"b": -Infinity, "c": 1e999}')
    assert json.dumps(document.value) == '{"a": NaN, "b": -Infinity, "c": Infinity}'
    assert document.line_of(("b",)) == 2
