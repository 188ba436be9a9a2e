"""A file moves or goes, and a string in source still leads to where it was."""

from collections.abc import Iterator

from pullproof.analysis.unfinished.edits import strings_in
from pullproof.analysis.unfinished.loose_end import LooseEnd, Place
from pullproof.analysis.unfinished.texts import Texts
from pullproof.files import paths
from pullproof.languages import is_source, suffix_of
from pullproof.toolfiles.ignore import is_ignored

_MOST_FILES = 30


def old_paths(texts: Texts) -> Iterator[LooseEnd]:
    """Source files are left out: other checks follow the imports of those."""
    left = (f.old_path for f in texts.change.files if f.status in ("renamed", "deleted"))
    gone = [p for p in left if p and not is_source(p) and not texts.head.exists(p)][:_MOST_FILES]
    holders = texts.holders({paths.file_name(path) for path in gone})
    for path in gone:
        name = paths.file_name(path)
        sources = [p for p in holders[name] if is_source(p) and suffix_of(p) != ".sh"]
        for place in texts.places(name, sources):
            written = next((s for s in strings_in(place.note) if _leads_to(path, s, place)), None)
            if written and not is_ignored(path, texts.head):
                yield LooseEnd(
                    kind="twin",
                    path=place.path,
                    line=place.line,
                    subject=written,
                    message=f"{path} is no longer there, but this path still leads to it",
                    fix="point it at where the file is now",
                )


def _leads_to(path: str, written: str, place: Place) -> bool:
    return (
        written.startswith("../") and paths.resolved(paths.folder_of(place.path), written) == path
    )
