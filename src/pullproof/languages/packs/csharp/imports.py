"""The namespaces and types that a C# file names in `using` directives."""

from collections.abc import Iterator

from pullproof.ecosystems.ecosystem import Import
from pullproof.languages.api.reader import Reader
from pullproof.languages.api.trees import line_of


def imported_modules(reader: Reader) -> Iterator[Import]:
    may_not_be_built = b"#if" in reader.source
    for directive in reader.opened_by("using", "using_directive"):
        for name in reader.parts(directive)[-1:]:  # an alias stands before it
            if name.type in ("identifier", "qualified_name"):
                written = reader.text(name).partition("<")[0].removeprefix("global::")
                yield Import(written, line_of(name), may_not_be_built)
