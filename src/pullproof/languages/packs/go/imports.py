"""The packages that a Go file imports."""

from collections.abc import Iterator

from pullproof.ecosystems.ecosystem import Import
from pullproof.languages.api.reader import Reader
from pullproof.languages.api.trees import child, field, line_of


def imported_modules(reader: Reader) -> Iterator[Import]:
    may_not_be_built = b"//go:build" in reader.source
    for declaration in reader.opened_by("import", "import_declaration"):
        for spec in reader.parts(child(declaration, "import_spec_list") or declaration):
            if path := field(spec, "path"):
                yield Import(reader.text(path)[1:-1], line_of(path), may_not_be_built)
