"""The names that a Java or Kotlin file imports."""

from collections.abc import Iterator

from pullproof.ecosystems.ecosystem import Import
from pullproof.languages.api.reader import Reader
from pullproof.languages.api.trees import child, line_of


def imported_modules(reader: Reader) -> Iterator[Import]:
    for statement in reader.opened_by("import", "import_declaration", "import"):
        if name := child(statement, "scoped_identifier", "qualified_identifier", "identifier"):
            wildcard = ".*" if child(statement, "asterisk", "*") else ""
            yield Import(reader.text(name) + wildcard, line_of(name))
