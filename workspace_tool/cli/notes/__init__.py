"""`wsctl notes`."""

COMMANDS = {
    "post": "notes.writing:post",
    "list": "notes.reading:list_",
    "show": "notes.reading:show",
    "reply": "notes.writing:reply",
    "archive": "notes.tidying:archive",
    "lint": "notes.tidying:lint",
}
