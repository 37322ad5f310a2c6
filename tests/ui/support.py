"""Read what the page shows."""

import shlex
import sys

from tests.support import PROJECT

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}
MARKUP = "<img src=x onerror=alert(1)> </script> `x`"
VIOLATIONS = """axe.run({ resultTypes: ["violations"] })
  .then(({ violations }) => violations.map(({ id, nodes }) => [id, nodes[0].html]))"""
ANSWERING = sys.executable, PROJECT / "tests/hosts/dispatch/stand_in.py"

_LAYOUT_PROBLEMS = """() => {
  const problems = [];
  const map = document.getElementById("map").getBoundingClientRect();
  const isInside = (a, b) =>
    a.left >= b.left && a.right <= b.right && a.top >= b.top && a.bottom <= b.bottom;
  const boxes = [...document.querySelectorAll(".box")].map((e) => [e, e.getBoundingClientRect()]);
  boxes.forEach(([element, a], index) => {
    if (!isInside(a, map)) problems.push(`${element.dataset.id} is out of view`);
    const covers = ([, b]) =>
      a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    if (boxes.slice(0, index).some(covers)) problems.push(`${element.dataset.id} overlaps`);
  });
  const tiles = document.getElementById("tiles");
  if (tiles.firstChild && !isInside(tiles.getBoundingClientRect(), map))
    problems.push("tiles are out of view");
  for (const title of document.querySelectorAll(".frame .cut")) {
    const frame = title.closest(".frame").getBoundingClientRect();
    if (!isInside(title.getBoundingClientRect(), frame)) problems.push(title.textContent);
  }
  for (const element of document.querySelectorAll("body *")) {
    const hasText = [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE);
    if (!hasText || !element.checkVisibility()) continue;
    const scale = element.getBoundingClientRect().height / element.offsetHeight || 1;
    if (parseFloat(getComputedStyle(element).fontSize) * scale < 10) problems.push("small text");
  }
  if (document.documentElement.scrollWidth > innerWidth) problems.push("the page is too wide");
  return problems;
}"""


def layout_problems(page):
    return page.evaluate(_LAYOUT_PROBLEMS)


def values(page, selector, attribute):
    script = "(all, name) => all.map((element) => element.getAttribute(name))"
    return page.locator(selector).evaluate_all(script, attribute)


def boxes(page, style=""):
    return sorted(values(page, f".box{style}", "data-id"))


def box(page, name):
    return page.locator(f'.box[data-id="{name}"]')


def lines(page, style=""):
    ends = (values(page, f"#scene .line{style}", f"data-{end}") for end in ("source", "target"))
    return set(zip(*ends, strict=True))


def listed(page, name="repos"):
    return values(page, f'[data-list="{name}"] .row', "data-repo")


def stats(page):
    names, numbers = (page.locator(f".stats {tag}").all_text_contents() for tag in ("dt", "dd"))
    return dict(zip(names, map(int, numbers), strict=True))


def show_all(page):
    while page.locator(".more").count():
        page.locator(".more").first.dispatch_event("click")


def send(tree, at, to, subject="Close the quarter", *options, body="The text of the request."):
    arguments = "--to", to, "--subject", subject, "--body", body, *options, "--json"
    return tree.run(at, "messages", "send", *arguments).json["id"]


def visit(page, address):
    """Go to another state of the open page, and wait until it is drawn."""
    page.evaluate(
        """(address) => new Promise((done) => {
          addEventListener("hashchange", done, { once: true });
          if (location.hash === `#${address}`) done();
          location.hash = address;
        })""",
        address,
    )


def run_offered(tree, line, **words):
    """Run a command from the root, as the owner. `words` fill in its placeholders."""
    program, *arguments = shlex.split(line)
    assert program == "wsctl"
    if "--host" in arguments:  # A script stands in for whichever host is installed.
        at = arguments.index("--host")
        arguments = [*arguments[:at], *arguments[at + 2 :], "--", *words["agent"]]
    arguments = [words.get(argument, argument) for argument in arguments]
    if "fix" in arguments or "test" in arguments:  # At a terminal, these ask first.
        arguments.insert(arguments.index("--") if "--" in arguments else len(arguments), "--yes")
    return tree.run(".", *arguments, env={"WSCTL_OPERATOR": "1"})
