"""Names that contain special characters for a terminal, dot, Mermaid, XML or HTML."""

ODD_NAMES = [
    "[red]x[/red] :smile:",
    'say "hi" \\N \\',
    "</script><img src=x onerror=alert(1)>",
    "a &amp; b; #35; {c} | d",
    "`e` **f** $$g$$ ${data} %%h",
    "end",
    "請求 सेवा שלום",
]


def plant_odd_names(tree):
    """Create a repo with each name as its id, workspace and owner, declared by `caller`."""
    for number, name in enumerate(ODD_NAMES):
        tree.repo(f"r{number}", name, workspace=name, owners=[name])
    tree.repo("caller", consumes=[*ODD_NAMES, "bell\x07\x1b[2J\uffff"])
