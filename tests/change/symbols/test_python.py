import pytest

from tests.change.symbols.support import changed_library, check_uses, kinds
from workspace_tool.change.symbols.library import diff_symbols

BEFORE = {
    "pyproject.toml": '[project]\nname = "shop"\n',
    "src/shop/__init__.py": """
        from .client import Client, connect
        from .prices import *
        from .prices import total as sum_up

        def __getattr__(name):
            if name == "_stack":
                return []
            if name in ("legacy", "kept"):
                return 1
            if name in _MOVED:
                return 2
            raise AttributeError(name)

        _MOVED = {"relocated": "elsewhere"}
    """,
    "src/shop/prices.py": """
        from json import dumps

        def total(items): ...
        def tax(amount): ...
        def moved(): return 1
        def _round(amount): ...
    """,
    "src/shop/client.py": """
        class Base:
            def close(self): ...
            def named(self) -> Self: ...
            def set_proxy(self): ...

        class Client(Base):
            def __init__(self):
                self.retries = 3
            def send(self): ...
            def ping(self): return 1
            def __repr__(self): ...
            def copy(self) -> "Client": ...

        def connect() -> Client | None: ...
    """,
    "src/shop/plugins/csv.py": "def load(): ...\ndef save(): ...\n",
    "src/shop/old.py": "def run(): ...\n",
    "tests/test_shop.py": "def test_total(): ...\n",
}
AFTER = {
    "src/shop/__init__.py": """
        from .client import Client, connect
        from .prices import *

        def __getattr__(name):
            match name:
                case "kept":
                    return 1
    """,
    "src/shop/prices.py": """
        from .util import moved

        def tax(amount): ...
    """,
    "src/shop/util.py": "def moved(): return 1\n",
    "src/shop/client.py": """
        class Base:
            def ping(self): return 1
            def named(self) -> Self: ...
            def set_proxy(self): ...

        class Client(Base):
            def __init__(self):
                self.retries = 3
            def copy(self) -> "Client": ...

        def connect() -> Client | None: ...
    """,
    "src/shop/plugins/csv.py": "def load(): ...\n",
    "src/shop/old.py": None,
    "tests/test_shop.py": None,
}

SPELLINGS = {
    "from-import": "from shop.prices import total  # USES total\ntotal([])  # USES total",
    "renamed": "from shop.prices import total as t  # USES total\nt([])  # USES total",
    "module": "import shop.prices\nshop.prices.total([])  # USES total",
    "renamed module": "import shop.prices as p\np.total([])  # USES total",
    "submodule": "from shop import prices\nprices.total([])  # USES total",
    "re-export": "import shop\nshop.total([])  # USES total",
    "renamed re-export": "from shop import sum_up  # USES sum_up",
    "wildcard": "from shop.prices import *\ntotal([])  # USES total",
    "several lines": "from shop.prices import (\n    tax,\n    total,  # USES total\n)",
    "in a function": "def f():\n    from shop import total  # USES total\n"
    "    total()  # USES total",
    "in a try": "try:\n    from shop import total  # USES total\nexcept ImportError:\n    pass",
    "private": "from shop.prices import _round  # USES _round",
    "incidental import": "from shop.prices import dumps  # USES dumps",
    "served by equality": "from shop import _stack  # USES _stack",
    "served by membership": "from shop import kept\nfrom shop import legacy  # USES legacy",
    "served from a table": "import shop\nshop.relocated  # USES relocated",
    "no __init__": "from shop.plugins.csv import load\nimport shop.plugins.csv as c\n"
    "c.save()  # USES save",
    "removed module": "import shop.old  # USES old\nshop.old.run()  # USES run",
    "moved and re-exported": "from shop.prices import moved\nmoved()",
    "constructed": "from shop import Client\nc = Client()\nc.send()  # USES send",
    "returned": "import shop\nshop.connect().copy().send()  # USES send",
    "annotated": "import shop\ndef f(c: shop.Client):\n    c.send()  # USES send",
    "quoted": "from shop import Client\ndef f(c: 'Optional[Client]'):\n    c.send()  # USES send",
    "optional": "from shop import Client\ndef f(c: Optional[Client]):\n    c.send()  # USES send",
    "list": "from shop import Client\ndef f(all: list[Client]):\n    for c in all:\n"
    "        c.send()  # USES send",
    "with": "from shop import Client\nwith Client() as c:\n    c.send()  # USES send",
    "field": "from shop import Client\nclass A:\n    def __init__(self):\n"
    "        self.c = Client()\n    def f(self):\n        self.c.send()  # USES send",
    "inherited": "from shop import Client\nclass A(Client):\n    def f(self):\n"
    "        self.close()  # USES close\n        super().send()  # USES send",
    "overridden": "from shop import Client\nclass A(Client):\n    def send(self): ...  # USES send",
    "moved to a base": "from shop import Client\nClient().ping()",
    "patched": "mock.patch('shop.prices.total')  # USES total",
    "f-string": "import shop\nf'{shop.total([])}'  # USES total",
    "dictionary": "import shop\ndef f(all: dict[str, shop.Client]):\n"
    "    all['a'].send()  # USES send\n    all.get('a').send()  # USES send\n"
    "    for c in all.values():\n        c.send()  # USES send",
    "list literal": "import shop\nfor c in [shop.Client()]:\n    c.send()  # USES send",
    "Self": "import shop\nshop.Client().named().send()  # USES send",
    "cast": "import shop\ncast(shop.Client, thing).send()  # USES send",
    "default": "import shop\ndef f(c=None):\n    (c or shop.Client()).send()  # USES send",
    "setUp": "import shop, unittest\nclass A(unittest.TestCase):\n    def setUp(self):\n"
    "        self.c = shop.Client()\n    def test(self):\n        self.c.send()  # USES send",
    "context manager": "import shop\n@contextmanager\ndef f():\n    yield shop.Client()\n"
    "with f() as c:\n    c.send()  # USES send",
    "untyped": "def f(c):\n    c.set_proxy()\n    c.send()  # USES send",
    "untyped, common names": "def f(c):\n    c.close()\n    c.send()",
    "untyped, another type": "def f(c):\n    c.set_proxy()\n    c.send()\n    c.listen()",
    "untyped, own type": "class A:\n    def set_proxy(self): ...\n"
    "def f(c):\n    c.set_proxy()\n    c.send()",
    "type default": "import shop\nclass A[T = int, U: A = A]: shop.total()  # USES total",
    "another's method": "import shop\ndef f(socket):\n    socket.send()",
    "own function": "import shop\ndef total(): ...\ntotal()",
    "shadowed": "from shop.prices import *\ndef f(total):\n    return total, g(total=1)",
    "comment and string": "import shop\n# shop.total\n'shop.total'",
    "newer syntax": "import shop\ntype T[X] = list[X]\ndef f[X](): shop.total()  # USES total",
}


@pytest.fixture(scope="module")
def diff(tmp_path_factory):
    return changed_library(tmp_path_factory.mktemp("python"), BEFORE, AFTER)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spelling(diff, tmp_path, spelling):
    check_uses(diff, tmp_path, {"main.py": SPELLINGS[spelling]})


def test_a_use_is_followed_through_the_consumers_own_modules(diff, tmp_path):
    files = {
        "app/__init__.py": "",
        "app/compat.py": "from shop import total  # USES total\nimport shop\nc = shop.Client()",
        "app/views.py": "from .compat import c, total  # USES total\nc.send()  # USES send",
    }
    check_uses(diff, tmp_path, files)


def test_a_tests_parameter_is_the_nearest_fixture(diff, tmp_path):
    fixture = "import pytest, shop\n@pytest.fixture\ndef client():\n    yield %s"
    files = {
        "tests/conftest.py": fixture % "shop.Client()",
        "tests/test_a.py": "def test(client):\n    client.send()  # USES send",
        "tests/other/conftest.py": fixture % "object()",
        "tests/other/test_b.py": "def test(client):\n    client.send()",
    }
    check_uses(diff, tmp_path, files)


def test_a_consumers_own_package_of_the_same_name_is_not_the_library(diff, tmp_path):
    files = {"shop/__init__.py": "def total(): ...", "main.py": "from shop import total"}
    check_uses(diff, tmp_path, files)


def test_a_consumer_may_share_a_namespace_package(tmp_path):
    diff = changed_library(tmp_path, {"acme/a/m.py": "def f(): ..."}, {"acme/a/m.py": ""})
    check_uses(diff, tmp_path, {"acme/b/n.py": "import acme.a.m\nacme.a.m.f()  # USES f"})


def test_the_symbols_have_their_shortest_public_names(diff):
    assert {name for name, kind in kinds(diff).items() if kind == "removed"} == {
        *("shop.total", "shop.legacy", "shop.relocated", "shop._stack", "shop._MOVED"),
        *("shop._round", "shop.Client.send", "shop.client.Base.close"),
        *("shop.old", "shop.old.run", "shop.plugins.csv.save", "shop.sum_up"),
    }
    assert kinds(diff)["shop.Client.__repr__"] == "body"
    total = next(symbol for symbol in diff.symbols if symbol.name == "shop.total")
    assert (total.file, total.line, diff.bump) == ("src/shop/prices.py", 4, "major")


def test_a_removed_class_takes_its_methods_with_it(tmp_path):
    diff = changed_library(tmp_path, {"m.py": "class A:\n  def f(self): ..."}, {"m.py": ""})
    assert kinds(diff) == {"m.A": "removed"}
    check_uses(diff, tmp_path, {"a.py": "import m\na = m.A()  # USES A\na.f()  # USES f"})


def test_a_value_whose_type_is_now_another_packages_loses_no_members(tmp_path):
    before = {"m.py": "class _Signal:\n  def connect(self): ...\nsaved = _Signal()"}
    diff = changed_library(tmp_path, before, {"m.py": "import other\nsaved = other.Signal()"})
    assert kinds(diff) == {"m._Signal": "removed", "m.saved": "body"}
    check_uses(diff, tmp_path, {"a.py": "import m\nm.saved.connect()  # USES saved"})


def test_a_symbol_in_a_file_that_is_not_shipped_is_not_listed(tmp_path):
    changed_library(tmp_path, {"samples/a.py": "def f(): ..."}, {"samples/a.py": ""})
    diff = diff_symbols(tmp_path / "lib", "HEAD", is_shipped=lambda path: False)
    assert (diff.symbols, diff.bump) == ([], "patch")
