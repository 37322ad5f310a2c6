import re

from tests.project.test_docs import blocks, read_page, run_script


def test_the_documented_chat_and_notes_work(tree):
    for name in ("storefront", "billing"):
        (tree / name).mkdir()
    output = run_script("".join(blocks(read_page("teams.md"), "sh")), tree.root)
    assert re.search(r"lobby  tamsin-alpha .*\n  │ @ledger is the refund API merged", output)
    assert len(list((tree / "storefront/kb/messages/archive").glob("*.md"))) == 2
