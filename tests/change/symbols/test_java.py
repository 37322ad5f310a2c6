import pytest

from tests.change.symbols.support import changed_library, check_uses, kinds, uses_in

FOLDER = "src/main/java/com/acme/text"
TEXT = """
    package com.acme.text;

    public class Text extends Base {
        public static Text of(String value) { return null; }
        public Text trim() { return this; }
        public void pad(int width) {}
        public enum Case { UPPER%s }
        %s
    }
"""
GONE = """
    public static final int LIMIT = 1;
    public static String join(String... parts) { return ""; }
    public void pad(int width, char fill) {}
    public void shout() {}
    public void sealed() {}
    public static class Builder {}
    @Override public String toString() { return ""; }
    private void helper() {}
"""
BEFORE = {
    f"{FOLDER}/Text.java": TEXT % (", TITLE", GONE),
    f"{FOLDER}/Base.java": "package com.acme.text;\nclass Base { public void close() {} }",
    f"{FOLDER}/Old.java": "package com.acme.text;\npublic @interface Old {}",
    "src/test/java/TextTest.java": "package com.acme.text;\npublic class TextTest {}",
}
AFTER = {
    f"{FOLDER}/Text.java": TEXT % ("", "private void sealed() {}"),
    f"{FOLDER}/Base.java": "package com.acme.text;\nclass Base {}",
    f"{FOLDER}/Old.java": None,
    "src/test/java/TextTest.java": None,
}

MEMBERS = {
    "static method": 'String a = Text.join("a", "b"); // USES join',
    "static field": "int a = Text.LIMIT; // USES LIMIT",
    "nested class": "Text.Builder a; // USES Builder",
    "qualified": "int a = com.acme.text.Text.LIMIT; // USES LIMIT",
    "chain": 'void f() { Text.of("").trim().shout(); } // USES shout',
    "parameter": "void f(final Text t) { t.shout(); } // USES shout",
    "field": "void f() { this.t.shout(); } // USES shout\nText t;",
    "var": "void f() { var t = new Text(); t.shout(); } // USES shout",
    "inherited": "void f(Text t) { t.close(); } // USES close",
    "made private": "void f(Text t) { t.sealed(); } // USES sealed",
    "overload": "void f(Text t) {\n t.pad(1);\n t.pad(1, ' '); // USES pad\n}",
    "loop": "void f(List<Text> all) { for (var t : all) t.shout(); } // USES shout",
    "cast": "void f(Object o) { ((Text) o).shout(); } // USES shout",
    "pattern": "void f(Object o) { if (o instanceof Text t) t.shout(); } // USES shout",
    "reference": "Object a = f(Text::shout); // USES shout",
    "switch": "void f(Text.Case c) { switch (c) { case TITLE: break; } } // USES TITLE",
    "subclass": "class B extends Text { void f() { shout(); } } // USES shout",
    "anonymous": "Text t = new Text() {\n public void shout() {} // USES shout\n};",
    "list": "void f(List<Text> all) { all.get(0).shout(); } // USES shout",
    "map": 'void f(Map<String, Text> all) { all.get("").shout(); } // USES shout',
    "annotated varargs": "void f(Text t, int @Valid ... n) { t.shout(); } // USES shout",
    "annotated nested type": "Text.@Valid Builder a; // USES Builder",
    "another's method": 'void f(Crowd c) { c.shout(); String.join("", ""); }',
}
FILES = {
    "class": "import com.acme.text.Old; // USES Old\n@Old class A {} // USES Old",
    "wildcard": "import com.acme.text.*;\n@Old class A {} // USES Old",
    "static": "import static com.acme.text.Text.join; // USES join\n"
    "class A { String a = join(); } // USES join",
    "static wildcard": "import static com.acme.text.Text.*;\n"
    "class A { int a = LIMIT; } // USES LIMIT",
    "same package": "package com.acme.text;\n@Old class A {} // USES Old",
    "same name": "import org.other.Old;\nimport com.acme.text.*;\n@Old class A {}",
}


@pytest.fixture(scope="module")
def diff(tmp_path_factory):
    return changed_library(tmp_path_factory.mktemp("java"), BEFORE, AFTER)


@pytest.mark.parametrize("spelling", MEMBERS)
def test_spelling(diff, tmp_path, spelling):
    source = (
        f"package com.acme.app;\nimport com.acme.text.Text;\nclass A {{\n{MEMBERS[spelling]}\n}}"
    )
    check_uses(diff, tmp_path, {"A.java": source})


@pytest.mark.parametrize("spelling", FILES)
def test_import(diff, tmp_path, spelling):
    check_uses(diff, tmp_path, {"A.java": FILES[spelling]})


def test_only_what_other_packages_can_use_is_listed(diff):
    removed = ["Builder", "Case.TITLE", "LIMIT", "close", "join", "sealed", "shout"]
    assert {name.removeprefix("com.acme.text."): kind for name, kind in kinds(diff).items()} == {
        **{f"Text.{name}": "removed" for name in removed},
        "Old": "removed",
        "Text.pad": "signature",
        "Text.toString": "body",
    }


def test_a_builder_keeps_its_members_after_an_inherited_call(tmp_path):
    base = "package a;\npublic interface Named<T extends Named<T>> { T name(); }"
    builder = "package a;\npublic interface Builder extends Named<Builder> { %s }"
    before = {"Named.java": base, "Builder.java": builder % "Builder name(); void a(); void b();"}
    diff = changed_library(tmp_path, before, {"Builder.java": builder % "void a();"})
    source = "class A { void f(a.Builder x) {\n x.name()\n.a(); x.name()\n.b(); } }"
    removed = [use for use in uses_in(diff, tmp_path, {"A.java": source}).uses if use.line > 3]
    assert [use.symbol for use in removed] == ["a.Builder.b"]
    assert [name for name, kind in kinds(diff).items() if kind == "removed"] == ["a.Builder.b"]
