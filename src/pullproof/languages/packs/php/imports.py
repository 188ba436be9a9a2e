"""The names that a PHP file imports with `use`."""

from collections.abc import Iterator

from pullproof.ecosystems.ecosystem import Import
from pullproof.languages.api.reader import Reader
from pullproof.languages.api.trees import child, field, line_of


def imported_modules(reader: Reader) -> Iterator[Import]:
    for declaration in reader.opened_by("use", "namespace_use_declaration"):
        prefix = reader.text(child(declaration, "namespace_name"))  # of `use Shop\{Cart, Tax}`
        for clause in reader.parts(field(declaration, "body") or declaration):
            if name := child(clause, "qualified_name", "name"):
                yield Import(f"{prefix}\\{reader.text(name)}".lstrip("\\"), line_of(name))
