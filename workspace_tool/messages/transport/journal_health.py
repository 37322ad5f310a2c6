"""Findings about the journal itself."""

import os

from workspace_tool.messages.storage.journal import mirror
from workspace_tool.messages.storage.journal.files import Journal
from workspace_tool.messages.storage.store import MailStore
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import pluralize
from wsctl_manifests.repo.paths import self_and_parents


def journal_findings(store: MailStore) -> list[Finding]:
    """Report a journal that has damaged copies, or that is behind and cannot be written."""
    journal, findings = store.journal, []
    if journal is None:
        return []
    folder = os.path.join(journal.folder, "damaged")
    has_bad_records = journal.exists() and bool(journal.local_records().error)
    if damaged := len(store.folders.names(folder)) + has_bad_records:
        message = f"{pluralize(damaged, 'file')} in the journal could not be read"
        hint = "A sync in each end fetches what the other still has. Then delete this folder."
        findings.append(Finding("journal-damaged", "error", store.repo.id, message, hint, folder))
    if reason := _why_behind(store, journal):
        findings.append(journal.unwritable_finding(reason))
    return findings


def _why_behind(store: MailStore, journal: Journal) -> str | None:
    if error := journal.write_error:
        return error.strerror or str(error)
    nearest = next(filter(os.path.exists, self_and_parents(journal.folder)))
    if os.path.isdir(nearest) and os.access(nearest, os.W_OK):
        return None
    try:
        unsaved = mirror.compare(journal, store.locations, was_cleaned=False).to_save
    except OSError as error:
        return error.strerror
    return "it cannot be written" if unsaved else None
