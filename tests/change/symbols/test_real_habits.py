"""Ways of writing a library that can hide a break, or look like one."""

import pytest

from tests.change.symbols.support import changed_library, check_uses, kinds, uses_in

NPM = {"package.json": {"name": "m"}}
CARGO = {"Cargo.toml": '[package]\nname = "m"\n'}
UMD = """(function (root, factory) { module.exports = factory() })(this, function () {
  function m() {}
  %s
  return m
})"""
OPTIONS = "export interface O { %s }\nexport function F(options: O) {}"
JAVA = "package m;\npublic %s"

# Each case has the library's files, its edits, and a consumer's files.
REMOVALS = {
    "left out of __all__": (
        {"m/__init__.py": "from .a import *", "m/a.py": "__all__ = ['f', 'g']\nf = g = 1"},
        {"m/a.py": "__all__ = ['g']\nf = g = 1"},
        {"a.py": "import m.a\nm.f  # USES f\nm.g, m.a.f"},
    ),
    "a folder of the same name": (
        {"m.py": "def f(): ..."},
        {"m.py": ""},
        {"tests/m/__init__.py": "", "a.py": "from m import f  # USES f"},
    ),
    "names in strings": (
        {"m/a.py": "class B: ...\ndef f(): ..."},
        {"m/a.py": ""},
        {
            "a.py": "import m.a\nBACKENDS = ['m.a.B']  # USES B\nrun('m.a:f')  # USES f\n"
            "patch.object(m.a, 'f')  # USES f\nmonkeypatch.setattr('m.a.f', 1)  # USES f\n"
            "getattr(m.a, 'f', None)"
        },
    ),
    "conditional value": (
        {"m.py": "class A:\n def f(self): ..."},
        {"m.py": "class A: ..."},
        {"a.py": "import m\na = m.A() if b else None\na.f()  # USES f"},
    ),
    "with and isinstance": (
        {"m.py": "class A:\n def f(self): ...\nclass B:\n def __enter__(self) -> A: ..."},
        {"m.py": "class A: ...\nclass B:\n def __enter__(self) -> A: ..."},
        {
            "a.py": "import m\nwith m.B() as a: a.f()  # USES f\n"
            "def g(b):\n if isinstance(b, m.A): b.f()  # USES f\n b.f()"
        },
    ),
    "options, properties and callbacks": (
        {**NPM, "index.ts": OPTIONS % "a?: 1"},
        {"index.ts": OPTIONS % ""},
        {
            "a.tsx": "import { F, type O } from 'm'\nF({ a: 1 }) // USES a\n"
            "const e = <F a={1} /> // USES a\ntype A = O['a'] // USES a\n"
            "const g = (all: O[]) => all.map((one) => one.a) // USES a\nother({ a: 1 })"
        },
    ),
    "aliases in tsconfig.json": (
        {**NPM, "index.js": "exports.f = 1"},
        {"index.js": ""},
        {
            "tsconfig.json": '{"compilerOptions": {"paths": {"@a/*": ["src/*"],}} /* Why. */}',
            "src/b.ts": "export * from 'm'",
            "a.ts": "import { f } from '@a/b' // USES f",
        },
    ),
    "compiled re-export": (
        {**NPM, "index.js": "__exportStar(require('./a'), exports)", "a.js": "exports.f = 1"},
        {"a.js": ""},
        {"a.js": "import * as m from 'm'\njest.spyOn(m, 'f') // USES f"},
    ),
    "declare module": (
        {**NPM, "index.d.ts": "declare module 'm' {\nexport function f(): void\n}"},
        {"index.d.ts": "declare module 'm' {}"},
        {"a.ts": "import { f } from 'm' // USES f"},
    ),
    "a lambda and an annotation's value": (
        {"A.java": JAVA % "@interface A { int value() default 0; }"},
        {"A.java": JAVA % "@interface A {}"},
        {
            "B.java": "@m.A(1) // USES value\n"
            "class B { void g(List<m.A> all) { all.forEach(a -> a.value()); } } // USES value"
        },
    ),
    "UMD": (
        {**NPM, "index.js": UMD % "m.f = function () {}"},
        {"index.js": UMD % ""},
        {"a.js": "require('m').f() // USES f"},
    ),
    "promised module": (
        {**NPM, "index.js": "export function f() {}"},
        {"index.js": "export {}"},
        {
            "a.js": "import('m').then((m) => m.f()) // USES f",
            "b.ts": "import('m').then(({ f }) => 1) // USES f",
        },
    ),
    "deep import that moved": (
        {**NPM, "index.js": "", "lib/b.js": "", "lib/old/a.js": "exports.f = 1"},
        {"lib/old/a.js": None, "lib/a.js": "exports.f = 1"},
        {"a.js": "require('m/lib/old/a').f // USES f"},
    ),
    "two major versions": (
        {
            "go.mod": "module x.test/m\n",
            "m.go": "package m\nfunc F() {}\n",
            "v2/go.mod": "module x.test/m/v2\n",
            "v2/m.go": "package m\nfunc F() {}\n",
        },
        {"v2/m.go": "package m\n"},
        {
            "a.go": 'package a\nimport "x.test/m/v2"\nvar a = m.F // USES F\n',
            "b.go": 'package a\nimport "x.test/m"\nvar b = m.F\n',
        },
    ),
    "an override and its interface": (
        {
            "I.java": JAVA % "interface I { default void f() {} }",
            "A.java": JAVA % "class A implements I { @Override public void f() {} }",
        },
        {"I.java": JAVA % "interface I {}", "A.java": JAVA % "class A implements I {}"},
        {"B.java": "class B { void g(m.A a) { a.f(); } } // USES f"},
    ),
    "Lombok": (
        {"A.java": JAVA % "@lombok.Data class A { private int a; private int b; }"},
        {"A.java": JAVA % "class A { private int b; public int getB() { return b; } }"},
        {"B.java": "class B { void g(m.A a) { a.getA(); } } // USES getA"},
    ),
    "macro_use": (
        {**CARGO, "src/lib.rs": "#[macro_export]\nmacro_rules! f { () => {} }"},
        {"src/lib.rs": ""},
        {
            "src/main.rs": "#[macro_use]\nextern crate m;\nmod a;",
            "src/a.rs": "fn a() { f!(); } // USES f",
        },
    ),
    "derive macro": (
        {**CARGO, "src/lib.rs": "#[proc_macro_derive(Show)]\npub fn derive_show() {}"},
        {"src/lib.rs": ""},
        {"src/main.rs": "#[derive(m::Show)] // USES Show\nstruct A;"},
    ),
    "derived method": (
        {**CARGO, "src/lib.rs": "#[derive(Default)]\npub struct A;"},
        {"src/lib.rs": "pub struct A;"},
        {"src/main.rs": "fn main() { m::A::default(); } // USES default"},
    ),
}
MOVES = {
    "wildcard": (
        {"m.py": "def f(): ..."},
        {"m.py": "from other import *"},
        {"a.py": "import m\nm.f()"},
    ),
    "class": (
        {"m.py": "class A:\n def f(self): ..."},
        {"m.py": "from other import A"},
        {"a.py": "import m\nm.A().f()"},
    ),
    "override": (
        {"m.py": "import o\nclass A(o.A):\n def f(self): super().f()"},
        {"m.py": "import o\nclass A(o.A): ..."},
        {"a.py": "import m\nm.A().f()"},
    ),
    "export *": (
        {**NPM, "index.js": "export function f() {}"},
        {"index.js": "export * from 'other'"},
        {"a.js": "import { f } from 'm'"},
    ),
    "require": (
        {**NPM, "index.js": "exports.f = function () {}"},
        {"index.js": "module.exports = require('other')"},
        {"a.js": "require('m').f()"},
    ),
    "pub use": (
        {**CARGO, "src/lib.rs": "pub fn f() {}"},
        {"src/lib.rs": "pub use other::*;"},
        {"src/main.rs": "use m::f;"},
    ),
}


@pytest.mark.parametrize("case", REMOVALS)
def test_a_removal_is_found(tmp_path, case):
    before, after, consumer = REMOVALS[case]
    diff = changed_library(tmp_path, before, after)
    check_uses(diff, tmp_path, consumer)
    found = diff.find_uses(tmp_path / "app")
    assert (found.reach, found.bump) == ("uses-removed", "major")


@pytest.mark.parametrize("case", MOVES)
def test_what_another_package_may_now_supply_is_not_called_removed(tmp_path, case):
    before, after, consumer = MOVES[case]
    diff = changed_library(tmp_path, before, after)
    assert "removed" not in kinds(diff).values()
    assert uses_in(diff, tmp_path, consumer).reach == "uses-changed"


def test_a_subclass_changes_with_the_constructor_that_it_inherits(tmp_path):
    source = "class A:\n def __init__(self, %s): ...\nclass B(A): ..."
    diff = changed_library(tmp_path, {"m.py": source % "a"}, {"m.py": source % "a, b"})
    check_uses(diff, tmp_path, {"a.py": "import m\nm.B(1)  # USES B"})


def test_a_package_does_not_export_what_it_takes_from_another_for_its_own_use(tmp_path):
    before = "from other import used, passed_on\nfrom m.a import own\nused(own)"
    files = {"m/__init__.py": before, "m/a.py": "own = 1"}
    diff = changed_library(tmp_path, files, {"m/__init__.py": ""})
    assert kinds(diff) == {"m.passed_on": "removed", "m.own": "removed"}
    check_uses(diff, tmp_path, {"a.py": "from m import used  # USES used"})


@pytest.mark.parametrize(
    "edit",
    [{"index.d.ts": "export {}"}, {"index.d.ts": "export function f(a: B)"}, {"index.js": ""}],
)
def test_the_code_and_its_typings_can_each_break_a_consumer(tmp_path, edit):
    before = {
        "package.json": {"name": "m", "main": "index.js", "types": "index.d.ts"},
        "index.js": "exports.f = (a) => 1",
        "index.d.ts": "export function f(a: A)",
    }
    diff = changed_library(tmp_path, before, edit)
    assert (kinds(diff), diff.bump) == ({"m.f": "signature"}, "major")
    check_uses(diff, tmp_path, {"a.ts": "import { f } from 'm' // USES f"})


def test_a_minified_copy_matters_only_if_it_changed_alone(tmp_path):
    before = {**NPM, "index.js": "exports.a = 1", "dist/m.min.js": "a=1;" * 10_000}
    bundle = {"dist/m.min.js": "a=2;" * 10_000}
    assert (
        changed_library(tmp_path, before, {**bundle, "index.js": "exports.a = 2"}).bump == "patch"
    )
    assert changed_library(tmp_path, before, bundle).bump is None
