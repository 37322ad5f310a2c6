"""Time the page in Chromium: loading, each click and key, a live change, and a test's verdict."""

import json
import os
import shutil
import statistics
import subprocess
import time

from playwright.sync_api import sync_playwright

from benchmarks import trees
from benchmarks.measure import WSCTL, bare, in_turn, row, wsctl
from workspace_tool.messages.storage.packages import encode, request_package

ROUNDS = 7
VIEWPORT = {"width": 1280, "height": 800}

# Record the time from each input to the end of the frame that shows its result.
_STOPWATCH = """
const afterPaint = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
window.loaded = new Promise((done) => addEventListener("load", done))
  .then(afterPaint).then(() => performance.now());
for (const type of ["click", "keydown"]) {
  addEventListener(type, ({ timeStamp, target }) => {
    const isLink = type === "click" && target.closest("a");
    const handled = isLink && new Promise((done) => addEventListener("hashchange", done));
    window.elapsed = Promise.resolve(handled).then(afterPaint)
      .then(() => performance.now() - timeStamp);
  }, true);
}
"""

_VERDICT_SHOWN = """name => {
  const row = document.querySelector(`[data-repo="${name}"]`);
  return row?.dataset.state !== "needs-test" && Date.now() / 1000;
}"""

# Each step is a key or a selector to click, and a selector that shows that it worked.
STEPS = {
    "select a repo": ('[data-repo="r0"]', ".tile.dependent"),
    "show its neighbours": ("text=Direct >> nth=0", '[data-detail]:not([data-detail="tiles"])'),
    "clear the selection": ("Escape", "#count"),
    "zoom in": ("+", "#scene"),
    "zoom in to the names": ("+", ".box .name >> visible=true"),
    "fit": ("0", '[data-detail="tiles"]'),
    "show the routes": ("r", "#legend .one-sided"),
    "focus the search": ("/", "#q:focus"),
    "type a letter": ("r", "text=1,000 repos"),
    "type another": ("1", "text=111 repos"),
    "clear the search": ("Escape", "text=1,000 repos"),
    "open Findings": ("#tabs >> text=Findings", ".finding"),
    "group them by repo": ("text=By repo", ".card h2 >> text=r10"),
    "open Mail": ("#tabs >> text=Mail", ".thread"),
    "open the Map": ("#tabs >> text=Map", ".tile >> visible=true"),
}


def _deliver(root, number):
    package = request_package(request := trees.request(100 + number))
    file = root / "r0/.prd_plugin/inbox/r1/incoming" / package.file_name
    trees.write(file, encode(package).decode())
    return request.subject


def _edit_manifest(root, number):
    manifest = {"repository": {"id": "r0", "description": (text := f"Edit {number}")}}
    trees.write(root / "r0/.prd_plugin/services.json", manifest)
    return text


# Each change is the view to watch, and a function that makes it and returns the text to wait for.
CHANGES = {"mail": ("#view=mail", _deliver), "an edited manifest": ("#repo=r0", _edit_manifest)}


def rows(folder):
    if not (program := shutil.which("chromium")):
        return
    root = trees.repos(folder / "tree", 1000)
    send = wsctl(root / "r1", "messages send --to r0 -s Subject --body Body --json", expect=bool)
    send()
    wsctl(root, f"graph export --mail -o {folder / 'map.html'}")()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        url = (folder / "map.html").as_uri()
        rounds = [_use(browser, url) for _ in range(ROUNDS + 1)][1:]
        times = {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}
        [base] = in_turn(bare)
        slowest = max(STEPS, key=times.get)
        yield row("the page loads, 1,000 repos", times["load"] / base, "× bare", 100)
        yield row(f"its slowest click or key ({slowest})", times[slowest] / base, "× bare", 10)
        for count, tree in [(60, trees.repos(folder / "small", 60)), (1000, root)]:
            for name, delay in _live_delays(browser, tree).items():
                yield row(f"{name} appears on the live page, {count:,} repos", delay, "s", 1)
        for count in (11, 200) if shutil.which("npm") else ():
            delay = _verdict_delay(browser, folder / f"change-{count}" / "tree", count)
            yield row(f"a verdict appears on the live page, {count} dependants", delay, "s", 1)


def _verdict_delay(browser, root, count):
    """Return the median time from a dependant's verdict being stored until the page shows it."""
    _make_change(root, count)
    env = os.environ | {"XDG_CACHE_HOME": str(root.parent / "cache")}
    command, delays = [WSCTL, "ui", "--no-open", "--json"], []
    with subprocess.Popen(command, cwd=root, env=env, stdout=subprocess.PIPE) as server:
        try:
            page = browser.new_page(viewport=VIEWPORT)
            page.goto(json.loads(server.stdout.readline())["url"])
            for name in (f"d{number}" for number in range(ROUNDS)):
                test = [WSCTL, "test", "--yes", "--only", name]
                quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
                with subprocess.Popen(test, cwd=root / "lib", env=env, **quiet):
                    shown = page.wait_for_function(_VERDICT_SHOWN, arg=name, timeout=120_000)
                [stored] = root.parent.glob(f"cache/wsctl/test/{name}-*/verdicts/*.json")
                delays.append(shown.json_value() - stored.stat().st_mtime)
            page.close()
        finally:
            server.terminate()
    return statistics.median(delays)


def _make_change(root, count):
    """Make an npm library with an uncommitted change, and dependants that need no registry."""
    trees.write(root / "wsctl.toml", "")
    test = {"dependencies": {"lib": "^1.0.0"}, "scripts": {"test": "node index.js"}}
    for name in ("lib", *(f"d{number}" for number in range(count))):
        manifest = {"name": name, "version": "1.0.0"} | ({} if name == "lib" else test)
        trees.write(root / name / "package.json", manifest)
        source = "exports.value = () => 1\n" if name == "lib" else "require('lib').value()\n"
        trees.write(root / name / "index.js", source)
        for words in (
            "init -q",
            "add -A",
            "-c user.name=t -c user.email=t@example.test commit -qm.",
        ):
            subprocess.run(["git", *words.split()], cwd=root / name, check=True)
    trees.write(root / "lib/index.js", "exports.value = () => 2\n")
    wsctl(root / "lib", "change start two")()


def _use(browser, url):
    page = browser.new_page(viewport=VIEWPORT)
    page.add_init_script(_STOPWATCH)
    page.goto(url)
    times = {"load": page.evaluate("loaded") / 1000}
    assert sum(page.locator(".tile").evaluate_all("all => all.map(e => +e.dataset.count)")) == 1000
    for name, (action, result) in STEPS.items():
        is_key = action == "Escape" or len(action) == 1
        page.keyboard.press(action) if is_key else page.click(action)
        times[name] = page.evaluate("elapsed") / 1000
        page.locator(result).first.wait_for(state="attached")
    page.close()
    return times


def _live_delays(browser, root):
    """Return the median time from each kind of change until the page shows it."""
    command, delays = [WSCTL, "ui", "--no-open", "--json"], {}
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            for name, (view, change) in CHANGES.items():
                page = browser.new_page(viewport=VIEWPORT)
                page.goto(url + view)
                delays[name] = statistics.median(
                    _delay(page, root, change, number) for number in range(ROUNDS)
                )
                page.close()
        finally:
            server.terminate()
    return delays


def _delay(page, root, change, number):
    time.sleep(3)
    text, start = change(root, number), time.perf_counter()
    # This runs in every frame. The body also holds the data, and searching that takes a whole core.
    is_shown = "text => document.querySelector('main').textContent.includes(text)"
    page.wait_for_function(is_shown, arg=text)
    return time.perf_counter() - start
