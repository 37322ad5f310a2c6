import pytest

from tests.change.symbols.support import changed_library, check_uses, kinds

ROOT = """
    mod engine;
    pub mod text;
    pub use engine::{Engine, Run};
    pub mod prelude { pub use crate::text::*; }
"""
ENGINE = """
    mod more;
    #[derive(Clone)]
    pub struct Engine { pub size: u8, level: u8%s }
    impl Engine { pub fn new() -> Result<Self, Error> { todo!() } }
    pub trait Run { fn run(&self) {} %s }
    impl Run for Engine {}
"""
BEFORE = {
    "Cargo.toml": '[package]\nname = "my-codec"\n',
    "src/lib.rs": ROOT,
    "src/engine.rs": ENGINE % (", pub wrap: bool", "fn walk(&self) {}"),
    "src/engine/more.rs": """
        impl super::Engine {
            pub fn pad(self) -> Self { self }
            pub fn level(&self) -> u8 { 1 }
        }
    """,
    "src/text/mod.rs": """
        pub fn encode() {}
        pub fn narrowed() {}
        pub(crate) fn helper() {}
        #[non_exhaustive]
        pub enum Mode { Fast, Safe(crate::Engine), Old }
        with_feature! { pub struct Gated; }
        #[macro_export]
        macro_rules! shout { () => {} }
    """,
}
AFTER = {
    "src/engine.rs": ENGINE % ("", ""),
    "src/engine/more.rs": "impl super::Engine { pub fn pad(self) -> Self { self } }",
    "src/text/mod.rs": """
        pub(crate) fn narrowed() {}
        #[non_exhaustive]
        pub enum Mode { Fast, Safe(crate::Engine) }
    """,
}

USE = "use my_codec::{text::Mode, Engine, Run};\n"
SPELLINGS = {
    "path": "fn f() { my_codec::text::encode(); } // USES encode",
    "use": "use my_codec::text::encode; // USES encode\nfn f() { encode() } // USES encode",
    "renamed": "use my_codec::text::{self as t};\nfn f() { t::encode() } // USES encode",
    "glob": "use my_codec::prelude::*;\nfn f() { encode() } // USES encode",
    "extern crate": "extern crate my_codec as c;\nfn f() { c::text::encode() } // USES encode",
    "no longer public": "use my_codec::text::narrowed; // USES narrowed",
    "declared in a macro": "fn f(a: my_codec::text::Gated) {} // USES Gated",
    "macro": "fn f() { my_codec::shout!(); } // USES shout",
    "in a macro": USE + 'fn f(e: Engine) { println!("{}", e.level()); } // USES level',
    "chain": USE + "fn f() { Engine::new()?.pad().level(); } // USES level",
    "unwrapped": USE + "fn f() { let e = Engine::new().unwrap(); e.level(); } // USES level",
    "wrapped": USE + "fn f(e: &Arc<Engine>) { e.clone().wrap; } // USES wrap",
    "trait method": USE + "fn f(e: Engine) { e.walk(); e.run(); } // USES walk",
    "bound": USE + "fn f<T: Run>(e: T) { e.walk(); } // USES walk",
    "implemented": USE + "struct A;\nimpl Run for A {\n fn walk(&self) {} // USES walk\n}",
    "field": USE
    + "struct A { e: Engine }\nimpl A { fn f(&self) { self.e.level(); } } // USES level",
    "variant": USE + "fn f(m: Mode) { match m {\n Mode::Old => (), // USES Old\n"
    " Mode::Safe(e) => e.level(), // USES level\n} }",
    "pattern": USE + "fn f(e: Engine) { let Engine { wrap, .. } = e; } // USES wrap",
    "loop": USE + "fn f(all: Vec<Engine>) { for e in all.iter() { e.level(); } } // USES level",
    "test module": USE + "mod tests {\n use super::*;\n fn f() { Mode::Old; } // USES Old\n}",
    "old try": USE + "fn f() { try!(g(Mode::Old)); } // USES Old",
    "own function": USE + "fn encode() {}\nfn f(log: Log) { encode(); log.level(); }",
}


@pytest.fixture(scope="module")
def diff(tmp_path_factory):
    return changed_library(tmp_path_factory.mktemp("rust"), BEFORE, AFTER)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spelling(diff, tmp_path, spelling):
    check_uses(diff, tmp_path, {"src/main.rs": SPELLINGS[spelling]})


def test_a_renamed_crate_is_followed_through_the_consumers_modules(diff, tmp_path):
    files = {
        "Cargo.toml": '[dependencies]\ncodec = { package = "my-codec", version = "1" }\n',
        "src/main.rs": "mod a;\npub use codec::text;",
        "src/a.rs": "use crate::text::encode; // USES encode",
    }
    check_uses(diff, tmp_path, files)


def test_symbols_go_by_the_paths_that_consumers_write(diff):
    assert {name.rpartition(".")[2] for name in kinds(diff)} == {
        *("level", "wrap", "walk", "shout", "encode", "narrowed", "Old", "Gated")
    }
    assert kinds(diff)["my_codec.Engine.level"] == "removed"
    assert kinds(diff)["my_codec.text.encode"] == "removed"
