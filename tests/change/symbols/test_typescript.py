import pytest

from tests.change.symbols.support import changed_library, check_uses, kinds

EXPORTS = {
    ".": {"types": "./dist/index.d.ts", "import": "./dist/index.mjs"},
    "./node": "./dist/esm/adapters/node.js",
    "./utils/*": "./dist/utils/*.mjs",
}
INDEX = """
    export * from './app.js'
    export type * from './types'
    export * as cookies from './utils/cookies'
    export { default } from './app'
"""
BEFORE = {
    "package.json": {"name": "@acme/web", "exports": EXPORTS},
    "src/index.ts": INDEX,
    "src/app.ts": """
        export class App { use(): this {} stop(): void {} }
        export const useBody = (event: string) => event
        export function createApp(): Promise<App> {}
        export namespace Errors { export const gone = 1; export const kept = 2 }
        export default function serve() {}
    """,
    "src/types.ts": """
        export interface Options { port?: number; host?: string }
        export type Handler = () => void
        export enum Method { Get, Trace }
    """,
    "src/utils/cookies.ts": "export function parse() {}\nexport function sign() {}",
    "src/adapters/node.ts": "export function listen() {}",
}
AFTER = {
    "src/app.ts": """
        export class App { use(): this {} }
        const useBody = (event: string) => event
        export function createApp(): Promise<App> {}
        export namespace Errors { export const kept = 2 }
        export default function serve() {}
    """,
    "src/types.ts": "export interface Options { port?: number }\nexport enum Method { Get }",
    "src/utils/cookies.ts": "export function parse() {}",
    "src/adapters/node.ts": "export {}",
}

IMPORT = "import serve, { App, createApp, Errors, Method, Options, cookies } from '@acme/web'\n"
SPELLINGS = {
    "no longer exported": "import { useBody } from '@acme/web' // USES useBody",
    "type import": "import type { Handler } from '@acme/web' // USES Handler\n"
    "let a: Handler[] // USES Handler",
    "qualified type": "import * as web from '@acme/web'\nlet a: web.Handler // USES Handler",
    "import equals": "import web = require('@acme/web')\nweb.useBody('') // USES useBody",
    "subpath": "import { listen } from '@acme/web/node' // USES listen",
    "subpath pattern": "import { sign } from '@acme/web/utils/cookies' // USES sign",
    "exported namespace": IMPORT + "cookies.sign() // USES sign",
    "namespace": IMPORT + "Errors.gone + Errors.kept // USES gone",
    "enum": IMPORT + "Method.Trace // USES Trace",
    "declared": IMPORT + "function f(app?: App | null) { app!.use().stop() } // USES stop",
    "awaited": IMPORT + "const app = await createApp()\napp?.stop() // USES stop",
    "cast": IMPORT + "const a = (x as App).stop // USES stop",
    "array": IMPORT + "function f(all: App[]) { for (const a of all) a.stop() } // USES stop",
    "parameter property": IMPORT + "class A {\n  constructor(private app: App) {}\n"
    "  f() { this.app.stop() } // USES stop\n}",
    "object literal": IMPORT + "const o: Options = {\n  port: 1,\n  host: '', // USES host\n}",
    "destructured parameter": IMPORT + "function f({ host }: Options) {} // USES host",
    "call signatures": IMPORT + "interface F {\n  (a: App): App\n  <T>(a: T): T\n}\n"
    "Errors.gone // USES gone",
    "variance": IMPORT + "interface Box<in out T> {}\nErrors.gone // USES gone",
    "untyped": IMPORT + "function f(server: Server) { server.stop() }",
}


@pytest.fixture(scope="module")
def diff(tmp_path_factory):
    return changed_library(tmp_path_factory.mktemp("typescript"), BEFORE, AFTER)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spelling(diff, tmp_path, spelling):
    check_uses(diff, tmp_path, {"main.ts": SPELLINGS[spelling]})


def test_a_use_is_followed_through_a_barrel_file(diff, tmp_path):
    files = {
        "src/web/index.ts": "export * from '@acme/web'",
        "src/page.tsx": "import { useBody } from './web' // USES useBody\nconst a = <p />",
        "src/deep/a.js": "import { useBody } from '@/web' // USES useBody",
    }
    check_uses(diff, tmp_path, files)


def test_entry_points_in_an_unbuilt_folder_are_mapped_to_their_source(diff):
    assert diff.findings == []
    assert set(kinds(diff)) == {
        *("@acme/web.useBody", "@acme/web.Handler", "@acme/web.App.stop", "@acme/web.Errors.gone"),
        *("@acme/web.Method.Trace", "@acme/web.Options.host", "@acme/web/node.listen"),
        "@acme/web/utils/cookies.sign",
    }


def test_an_entry_point_without_a_source_is_not_a_clean_bill(tmp_path):
    before = {"package.json": {"name": "a", "main": "dist/a.js"}, "code/b.ts": "export let b"}
    diff = changed_library(tmp_path, before, {"code/b.ts": ""})
    assert diff.bump is None
    assert "the source of a was not found" in diff.findings[0].message
