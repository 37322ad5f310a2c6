"""One module for each language. To add one, write its `LANGUAGE` and list it here."""

from workspace_tool.change.symbols.languages import go, java, python, rust, typescript

# TypeScript's includes JavaScript, because a file in either can import one in the other.
LANGUAGES = (python.LANGUAGE, typescript.LANGUAGE, go.LANGUAGE, java.LANGUAGE, rust.LANGUAGE)
