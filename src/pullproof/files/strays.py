"""Files that come of working on a change, and are not meant to be part of it."""

from pullproof.files import paths
from pullproof.model.patterns import regex

_BY_NAME = (
    (regex(r".+\.(?:orig|rej)|.+_(?:BACKUP|BASE|LOCAL|REMOTE)_\d+\.\w+"), "a leftover of a merge"),
    (regex(r".+\.\w+\.(?:bak|backup|old)|.+~|\..+\.sw[op]"), "a backup"),
    (regex(r"\.DS_Store|Thumbs\.db|.+\.py[co]|\.eslintcache"), "a tool's cache"),
    (
        regex(
            r"(?i)(?:py)?(?:tests?|build|lint|debug)[_-]?(?:output|results?|out|run|log)\d*"
            r"\.(?:txt|log|out|xml)|nohup\.out|\.coverage|coverage\.(?:out|xml)|[\w-]*debug\.log"
        ),
        "the output of a run",
    ),
)
_LOCAL_SETTINGS = regex(r"\.env(?:(?:\.\w+)?\.local)?")
_SECRET = regex(rb"(?mi)^(?:export )?\w*(?:password|secret|token|key)\w*=\S")
_NOTES = regex(
    r"(?i)(?:\w+[_-])?(?:summary|notes|report|complete|analysis|fixes|progress|verification)\.md"
)
_OWN_WORK = regex(
    rb"(?i)\bI(?:'ve| have)? (?:made|changed|fixed|added|implemented)"
    rb"|\ball (?:\d+ )?tests (?:now )?pass"
    rb"|ready for review|#+ (?:what I |files (?:changed|modified)|changes made)"
)


def may_be_stray(path: str) -> bool:
    """By its name alone."""
    patterns = (*(pattern for pattern, _ in _BY_NAME), _LOCAL_SETTINGS, _NOTES)
    return any(pattern.fullmatch(paths.file_name(path)) for pattern in patterns)


def why_stray(path: str, content: bytes) -> str | None:
    """What the file looks like, to complete "it looks like ...". None if it may belong."""
    name = paths.file_name(path)
    if paths.is_sample(path):
        return None
    if _LOCAL_SETTINGS.fullmatch(name) and not paths.is_test(path):
        is_local = name.endswith(".local") or _SECRET.search(content)
        return "one person's settings" if is_local else None
    if _NOTES.fullmatch(name) and "/" not in path:
        return "notes on making this change" if _OWN_WORK.search(content) else None
    return next((why for pattern, why in _BY_NAME if pattern.fullmatch(name)), None)
