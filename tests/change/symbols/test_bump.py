"""What kind of change each edit is, and which version it needs."""

import pytest

from tests.change.symbols.support import changed_library, uses_in

LIBRARIES = {
    "py": ("m.py", "%s", {}),
    "js": ("index.js", "%s", {"package.json": {"name": "m"}}),
    "ts": ("index.ts", "export %s", {"package.json": {"name": "m"}}),
    "go": ("m.go", "package m\n%s\n", {"go.mod": "module example.test/m\n"}),
    "java": ("A.java", "package m;\npublic %s", {}),
    "rs": ("src/lib.rs", "%s", {"Cargo.toml": '[package]\nname = "m"\n'}),
}
EDITS = [
    ("py", "def f(a):\n  return g('x',a)", 'def f(a):\n    "Doc."\n    return g("x", a,)  # c', ""),
    ("py", "def f(): return 'a b'", "def f(): return 'ab'", "body patch"),
    ("py", "def f():\n if a:\n  b()\n  c()", "def f():\n if a:\n  b()\n c()", "body patch"),
    ("py", "", "def f(): ...", "added minor"),
    ("py", "", "def _f(): ...", "added patch"),
    ("py", "def _f(): ...", "", "removed patch"),
    ("py", "import os\nfrom json import dumps", "", ""),
    ("py", "def f(a): ...", "def f(a, b=1, *, c=2): ...", "signature minor"),
    ("py", "def f(a): ...", "def f(a, b): ...", "signature major"),
    ("py", "def f(a): ...", "def f(b): ...", "signature major"),
    ("py", "def f(a=1): ...", "def f(a): ...", "signature major"),
    ("py", "def f(a, b=1): ...", "def f(a, *, b=1): ...", "signature major"),
    ("py", "def f(a, b): ...", "def f(a, b, /): ...", "signature major"),
    ("py", "def f(*, a): ...", "def f(a): ...", "signature minor"),
    ("py", "def f(*args): ...", "def f(): ...", "signature major"),
    ("py", "def f(a): ...", "def f(a: int) -> str: ...", "signature patch"),
    ("py", "def f(): ...", "async def f(): ...", "signature major"),
    ("py", "class A: ...", "class A:\n def __init__(self, a): ...", "signature major"),
    ("py", "class A(dict):\n def keys(self): ...", "class A(dict): ...", "body patch"),
    ("py", "class A(KeyError): ...", "class A(Exception): ...", "signature major"),
    ("py", "A = 1", "A = 2", "body patch"),
    ("py", "class A(NamedTuple): a: T; b: T", "class A(NamedTuple): b: T; a: T", "signature major"),
    ("py", "class A(BaseModel): a: T; b: T", "class A(BaseModel): b: T; a: T", ""),
    (
        "py",
        "class A(BaseModel): a: T = 1",
        "class A(BaseModel): a: T = Field(gt=0)",
        "signature body major",
    ),
    ("py", "class A(E): ...", "class A(E):\n def __init__(self, a): ...", "signature major"),
    (
        "py",
        "class A:\n @classmethod\n def f(a): ...",
        "class A:\n def f(a): ...",
        "signature major",
    ),
    ("py", "class A:\n f = 1", "class A:\n @property\n def f(a): ...", "signature major"),
    ("py", "class A: ...", "class A:\n @abstractmethod\n def f(a): ...", "signature added major"),
    ("js", "module.exports = () => 1", "module.exports = {}", "signature major"),
    ("ts", "class A extends Error {}", "class A {}", "signature major"),
    ("ts", "class A { f() {} }", "class A { static f() {} }", "signature major"),
    ("ts", "class A { f() {} }", "class A { get f() {} }", "signature major"),
    ("ts", "class A { f() {} }", "class A { protected f() {} }", "signature major"),
    ("ts", "abstract class A {}", "abstract class A { abstract f() }", "signature added major"),
    ("go", "type A int\nfunc (A) F() {}", "type A int\nfunc (*A) F() {}", "signature major"),
    ("java", "class A {}", "abstract class A {}", "signature major"),
    ("java", "class A<T> {}", "class A<T, U> {}", "signature major"),
    ("java", "class A { public A() {} }", "class A { protected A() {} }", "signature major"),
    ("java", "class A { public T f() {} }", "class A { public final T f() {} }", "signature major"),
    ("java", "class A { public static T a; }", "class A { public T a; }", "signature major"),
    ("java", "interface A { T f(); }", "interface A { default T f() {} }", "signature body minor"),
    ("rs", "pub const fn f() {}", "pub fn f() {}", "signature major"),
    ("js", "exports.f = function (a) { g('x'); }", 'exports.f = function (a) {\n g("x")\n}', ""),
    ("js", "exports.f = (a) => 1", "exports.f = (b) => 1", "body patch"),
    ("js", "exports.f = (a) => 1", "exports.f = (a, b = 1) => 1", "signature minor"),
    ("js", "module.exports = (a) => 1", "module.exports = (a, b) => 1", "signature major"),
    ("ts", "function f(a: string) {}", "function f(a: number) {}", "signature major"),
    ("ts", "function f(a: string) {}", "function f(a: string, b?: T) {}", "signature minor"),
    ("ts", "interface A {}", "interface A { b?: T }", "added minor"),
    ("ts", "interface A {}", "interface A { b: T }", "signature added major"),
    ("go", "func F(a, b int) {}", "func F(x int, y int) {}", "body patch"),
    ("go", "func F(a int) {}", "func F(a int) error {}", "signature major"),
    ("go", "func F() {}", "var F = f", "signature minor"),
    ("go", "type A interface{}", "type A interface{ B() }", "signature added major"),
    ("go", "type A struct{}", "type A struct{ B int }", "added minor"),
    ("go", "const (\nA = iota\nB\n)", "const (\nA = iota\nc\nB\n)", "body patch"),
    ("java", "class A { public A() {} }", "class A { public A(int a) {} }", "signature major"),
    ("java", "class A {}", "class A { public A() {} public A(int a) {} }", "signature minor"),
    ("java", "class A {}", "final class A {}", "signature major"),
    ("java", "final class A {}", "class A {}", "signature minor"),
    ("java", "interface A {}", "interface A { void f(); }", "signature added major"),
    ("java", "interface A {}", "interface A { default void f() {} }", "added minor"),
    ("rs", "pub fn f(a: u8) {}", "/// Doc.\npub fn f(a: u8) { }", ""),
    ("rs", "pub fn f(a: u8) {}", "pub fn f(a: &u8) {}", "signature major"),
    ("rs", "pub enum A { B }", "pub enum A { B, C }", "signature added major"),
    ("rs", "#[derive(Clone)] pub struct A;", "pub struct A;", "removed major"),
    ("rs", "pub trait A {}", "pub trait A { fn f(); }", "signature added major"),
]


@pytest.mark.parametrize(("language", "before", "after", "expected"), EDITS)
def test_edit(tmp_path, language, before, after, expected):
    path, template, others = LIBRARIES[language]
    diff = changed_library(tmp_path, {path: template % before, **others}, {path: template % after})
    assert diff.findings == []
    assert [*(symbol.kind for symbol in diff.symbols), diff.bump] == (expected or "patch").split()


def test_a_private_name_needs_a_major_version_once_a_consumer_uses_it(tmp_path):
    diff = changed_library(tmp_path, {"m.py": "def _f(): ..."}, {"m.py": ""})
    found = uses_in(diff, tmp_path, {"a.py": "from m import _f"})
    assert (diff.bump, found.bump, found.reach) == ("patch", "major", "uses-removed")
