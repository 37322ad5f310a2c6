import pytest

from tests.change.symbols.support import changed_library, check_uses, kinds

BEFORE = {
    "package.json": {"name": "post", "main": "lib/post"},
    "lib/post.js": """
        var Stream = require('./stream')
        exports = module.exports = post
        module.exports.mime = require('mime')
        exports.Stream = Stream
        post.retry = function () {}
        Object.defineProperty(exports, 'limit', { get: function () { return 1 } })
        function post (path) { return new Stream(path) }
    """,
    "lib/stream.js": """
        function Stream (path) { this.path = path }
        Stream.prototype.pipe = function () { return this }
        Stream.prototype.hidden = function () {}
        module.exports = Stream
    """,
    "lib/util.js": "var util = module.exports = {}\nutil.trim = function () {}\n",
    "lib/names.js": "function a () {}\nmodule.exports = { a, b () {} }\n",
}
AFTER = {
    "lib/post.js": """
        var Stream = require('./stream')
        exports = module.exports = post
        exports.Stream = Stream
        function post (path) { return new Stream(path) }
    """,
    "lib/stream.js": """
        function Stream (path) { this.path = path }
        Stream.prototype.pipe = function () { return this }
        module.exports = Stream
    """,
    "lib/util.js": "var util = module.exports = {}\n",
    "lib/names.js": "function a () {}\nmodule.exports = { b () {} }\n",
}

SPELLINGS = {
    "member": "var post = require('post')\npost.mime.lookup() // USES mime",
    "local alias": "var post = require('post')\nvar mime = post.mime // USES mime\n"
    "mime.lookup() // USES mime",
    "inline": "require('post').retry() // USES retry",
    "destructured": "const { retry: again } = require('post') // USES retry\nagain() // USES retry",
    "in a function": "function f () {\n  const { limit } = require('post') // USES limit\n}",
    "assigned later": "let post\ntry { post = require('post') } catch {}\npost.mime // USES mime",
    "subscript": "require('post')['mime'] // USES mime",
    "default import": "import post from 'post'\npost.retry() // USES retry",
    "named import": "import { mime } from 'post' // USES mime",
    "namespace import": "import * as all from 'post'\nall.mime // USES mime",
    "dynamic import": "const { mime } = await import('post') // USES mime",
    "re-export": "export { mime } from 'post' // USES mime",
    "deep import": "require('post/lib/util').trim() // USES trim",
    "object of exports": "const { a, b } = require('post/lib/names.js') // USES a",
    "relative path": "require('../lib').mime // USES mime",
    "returned": "require('post')('a').pipe().hidden() // USES hidden",
    "constructed": "const { Stream } = require('post')\nnew Stream().hidden() // USES hidden",
    "subclass": "class A extends require('post').Stream {\n"
    "  f () { this.hidden() } // USES hidden\n}",
    "inherits": "function A () {}\nutil.inherits(A, require('post').Stream)\n"
    "A.prototype.f = function () { this.hidden() } // USES hidden",
    "jsx": "import { retry as R } from 'post' // USES retry\nconst a = <R /> // USES retry",
    "shadowed": "var post = require('post')\nfunction f (post) { return post.mime }",
    "another package": "require('other').mime\nvar mime = require('mime')",
}


@pytest.fixture(scope="module")
def diff(tmp_path_factory):
    return changed_library(tmp_path_factory.mktemp("javascript"), BEFORE, AFTER)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spelling(diff, tmp_path, spelling):
    check_uses(diff, tmp_path, {"index.js": SPELLINGS[spelling]})


def test_a_package_may_be_installed_under_another_name(diff, tmp_path):
    manifest = {"dependencies": {"mail": "npm:post@^1"}}
    check_uses(
        diff, tmp_path, {"package.json": manifest, "a.js": "require('mail').mime // USES mime"}
    )


def test_only_what_the_entry_point_leads_to_is_listed(diff):
    names = ["post.Stream.hidden", "post.limit", "post.mime", "post.retry"]
    assert kinds(diff) == dict.fromkeys(names, "removed")
