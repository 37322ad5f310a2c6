import json

from hypothesis import given
from hypothesis import strategies as st

from wsctl_manifests.documents.document import Document
from wsctl_manifests.documents.errors import line_at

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
def test_the_quick_search_for_a_line_agrees_with_the_tokenizer(value, data):
    document = Document("services.json", written(value, data.draw))
    for keys in ways(value):
        *_, node = document.nodes.along(keys)
        assert document.line_of(keys) == line_at(document.text, node.head)
