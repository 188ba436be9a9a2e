"""Comments and documentation in source, as far as they can be told without a grammar."""

from pullproof.model.patterns import regex

_COMMENT = regex(r"\s*(?:#(?!\w|\[|!)|//|/\*|\*(?:\s|/|$)|--\s|<!--|\"\"\"|'''|;;)")
_TRAILING = regex(r"\s(?://|#|/\*|--)\s")
_DOCUMENTS = regex(r"(?i)\"\"\"|'''|//|/\*|# |help|usage|description|\bdoc|brief")
_IMPORT = regex(r"\s*(?:(?:import|from \S+ import|(?:pub )?use|using|\} from) |export \{)")
_WHOLE_COMMENT = regex(r'''(?ms)^\s*"""[^{]*?"""$|^\s*/\*.*?\*/|(?:^\s*|  )(?://|# )[^\n]*''')
_STATEMENT = regex(r"[;{}]\s*$|\w\(.*\)\s*$|\w = \S")


def is_comment(line: str, column: int | None = None) -> bool:
    """Whether the whole line is a comment, or a comment has begun by `column`."""
    return bool(_COMMENT.match(line) or (column and _TRAILING.search(line, 0, column)))


def may_document(line: str) -> bool:
    """Whether the line may be a comment, a docstring or help text."""
    return is_comment(line) or _DOCUMENTS.search(line) is not None


def is_surely_code(line: str) -> bool:
    return _STATEMENT.search(line) is not None and not is_comment(line, len(line))


def is_import(line: str) -> bool:
    """Whether the line starts an import, or a list of names that are passed on."""
    return _IMPORT.match(line) is not None


def without_comments(code: str) -> str:
    """Docstrings go too, unless they may interpolate. A marker in a string may pass for one."""
    return _WHOLE_COMMENT.sub("", code)
