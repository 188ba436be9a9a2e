"""The libraries that a Ruby file requires."""

from collections.abc import Iterator

from pullproof.ecosystems.ecosystem import Import
from pullproof.languages.api.reader import Reader
from pullproof.languages.api.trees import child, field, line_of


def imported_modules(reader: Reader) -> Iterator[Import]:
    rescues_failure = b"LoadError" in reader.source
    for call in reader.opened_by("require", "call"):
        library = child(field(call, "arguments"), "string")
        if library and not field(call, "receiver"):
            is_nested = call.parent != reader.root
            yield Import(reader.text(library)[1:-1], line_of(call), is_nested or rescues_failure)
