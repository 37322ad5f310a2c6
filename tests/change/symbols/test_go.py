import pytest

from tests.change.symbols.support import changed_library, check_uses, kinds

KEPT = """
    package term

    type Screen struct { Base; Width int%s }
    type Base struct{}
    func New() (*Screen, error) { return nil, nil }
    func All() []Screen { return nil }
"""
BEFORE = {
    "go.mod": "module example.test/go-term\n",
    "term.go": KEPT % "; Depth int",
    "more.go": """
        package term

        const Origin = "0"
        func Move(x, y int) {}
        func Reset() {}
        func Moved() {}
        func (s *Screen) Clear() {}
        func (b Base) Close() {}
        func helper() {}
    """,
    "color/color.go": "package color\nfunc Red() {}",
    "internal/x/x.go": "package x\nfunc X() {}",
    "cmd/tool/main.go": "package main\nfunc Run() {}",
}
AFTER = {
    "go.mod": "module example.test/go-term/v2\n",
    "term.go": KEPT % "",
    "more.go": "package term\nvar Reset = reset\nfunc reset() {}",
    "other.go": "package term\nfunc Moved() {}",
    "color/color.go": None,
    "internal/x/x.go": None,
    "cmd/tool/main.go": None,
}

SPELLINGS = {
    "function": "func f() { term.Move(1, 2) } // USES Move",
    "constant": "var a = term.Origin // USES Origin",
    "moved to another file": "func f() { term.Moved() }",
    "returned": "func f() {\n s, _ := term.New()\n s.Clear() // USES Clear\n}",
    "parameter": "func f(s *term.Screen) { s.Clear() } // USES Clear",
    "promoted": "func f(s term.Screen) { s.Close() } // USES Close",
    "field": "type A struct{ s *term.Screen }\nfunc (a A) f() { a.s.Clear() } // USES Clear",
    "embedded": "type A struct{ *term.Screen }\nfunc (a *A) f() { a.Clear() } // USES Clear",
    "literal": "var s = &term.Screen{\n Width: 1,\n Depth: 2, // USES Depth\n}",
    "nested literal": "var s = []term.Screen{{Depth: 2}} // USES Depth",
    "range": "func f() { for _, s := range term.All() { s.Clear() } } // USES Clear",
    "type switch": "func f(a any) {\n switch s := a.(type) {\n case term.Screen:\n"
    "  s.Clear() // USES Clear\n }\n}",
    "assertion": "func f(a any) { a.(*term.Screen).Clear() } // USES Clear",
    "shadowed": "func f(term T) { term.Move() }",
    "another's method": "func f(b bytes.Buffer) { b.Clear() }",
}
IMPORTS = {
    "renamed": 'import t "example.test/go-term"\nvar a = t.Origin // USES Origin',
    "dot": 'import . "example.test/go-term"\nvar a = Origin // USES Origin',
    "removed package": 'import "example.test/go-term/color" // USES color\n'
    "var a = color.Red // USES Red",
    "another module": 'import "example.test/term"\nvar a = term.Origin',
}


@pytest.fixture(scope="module")
def diff(tmp_path_factory):
    return changed_library(tmp_path_factory.mktemp("go"), BEFORE, AFTER)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spelling(diff, tmp_path, spelling):
    source = f'package main\nimport "example.test/go-term"\n{SPELLINGS[spelling]}\n'
    check_uses(diff, tmp_path, {"main.go": source})


@pytest.mark.parametrize("spelling", IMPORTS)
def test_import(diff, tmp_path, spelling):
    check_uses(diff, tmp_path, {"main.go": f"package main\n{IMPORTS[spelling]}\n"})


def test_a_vendored_copy_is_not_the_consumers_own_code(diff, tmp_path):
    files = {
        "vendor/x/x.go": 'package x\nimport "example.test/go-term"\nvar a = term.Origin\n',
        "main.go": "package main\n",
    }
    check_uses(diff, tmp_path, files)


def test_a_function_that_became_a_variable_is_not_removed(diff):
    names = {name.removeprefix("example.test/go-term"): kind for name, kind in kinds(diff).items()}
    removed = [".Base.Close", ".Move", ".Origin", ".Screen.Clear", ".Screen.Depth"]
    assert names == {
        **dict.fromkeys([*removed, "/color", "/color.Red"], "removed"),
        ".Reset": "signature",
    }
