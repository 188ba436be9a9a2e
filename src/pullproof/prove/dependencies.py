"""Whether an error comes from a dependency that the change adds, and the checkout lacks."""

import re

from pullproof.ecosystems.manifests import is_lock_file, is_manifest
from pullproof.files import paths
from pullproof.prove.session import Session

_NOT_INSTALLED = re.compile(
    r"(?:[Mm]odule named|find (?:module|package)|resolve import|^Import|imported module|for module"
    r"|import name \S+ from|Module|requested module) ['\"`]+(?P<name>[@\w][\w./@-]*)"
)
_NOT_DOWNLOADED = re.compile(
    r"dial tcp|failed to (?:download|get|fetch)|Could not (?:resolve|transfer)"
    r"|module lookup disabled|no matching package named|NU1301"
)


def missing_dependency(message: str, session: Session) -> str:
    """The gap to report in place of an error with this message. Empty if it is no such error."""
    if _NOT_DOWNLOADED.search(message):
        return "a dependency could not be downloaded; pass --install, or --network"
    changed = sorted(p for p in session.subject.change.paths if is_manifest(p) or is_lock_file(p))
    if not changed or session.options.install:
        return ""
    names = [found["name"] for found in _NOT_INSTALLED.finditer(message)]
    if not names or any(_is_own(name, session) for name in names):
        return ""
    what = f"`{names[-1]}` is not installed as the change's `{changed[0]}` asks"
    return f"{what}; pass --install"


def _is_own(module: str, session: Session) -> bool:
    top = re.split(r"[./]", module)[0]
    files = (path for tree in (session.subject.base, session.subject.head) for path in tree.paths())
    return any(
        top in paths.folder_of(p).split("/") or paths.file_name(p).partition(".")[0] == top
        for p in files
        if not paths.is_test(p)
    )
