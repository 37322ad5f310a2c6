"""Templates for the body of a review request or a handoff."""

from typing import Literal

from wsctl_manifests.base.findings import Report

TemplateName = Literal["review", "handoff"]

_RULES = {"Rules": "Conventions and decisions that apply here, and that the reader may not know."}
_SECTIONS: dict[TemplateName, dict[str, str]] = {
    "review": {
        "What to review": "The exact commits or paths.",
        "What to look for": "The questions that the review should answer.",
        "May the reader edit?": "Yes, and which files; or no, report findings only.",
        **_RULES,
    },
    "handoff": {
        "Result and purpose": "What should exist at the end, and what it is for.",
        "Constraints": "What must hold, and what must not change.",
        "Free choices": "What the reader may decide alone.",
        "Owned outputs": "The files that the reader may write.",
        "Inputs": "What to read first, by path or commit.",
        "Other owners": "Who else is working here, and on what.",
        "Verification": "The commands or checks that show that it is done.",
        "Return channel": "Where to report, and what the report should contain.",
        "When to stop": "The point at which to stop and ask.",
        "Delegation": "Whether the reader may delegate any of the work.",
        **_RULES,
    },
}


class Template(Report):
    """A body to fill in and then post."""

    template: TemplateName
    body: str


def note_template(name: TemplateName) -> Template:
    """Return the template for a review or a handoff. Nothing is written."""
    opening = (
        "## Request\n\n<!-- The request in a sentence. Delete any section you do not need. -->\n"
    )
    sections = (f"### {title}\n\n<!-- {prompt} -->\n" for title, prompt in _SECTIONS[name].items())
    return Template(name, "\n".join((opening, *sections)))
