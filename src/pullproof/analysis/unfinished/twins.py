"""Text that a change replaces in one place, and that still stands in another.

Most such text is there by chance. It is likely to be forgotten if the code no longer has it at all,
if the change replaces it nearly everywhere, or if the very line that was mended stands elsewhere.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from pullproof.analysis.unfinished.edits import Edit, strings_in, tokens_of
from pullproof.analysis.unfinished.loose_end import LooseEnd, Place
from pullproof.analysis.unfinished.texts import Texts, is_document, is_program, whole
from pullproof.ecosystems.manifests import is_manifest
from pullproof.files import paths
from pullproof.languages import is_source
from pullproof.languages.comments import is_comment, is_import, without_comments
from pullproof.model.patterns import regex
from pullproof.model.text import count

_KEY = regex(r"\.?[A-Za-z][A-Za-z\d]+(?:[_./-][A-Za-z\d]+)+/?")
_TERM = regex(r"(?<![\w./@-])[.@]?[A-Za-z][\w.]*(?:[/-][\w.]*\w)+")
_PHRASE = regex(r"(?:[^\s{}%\\$]+ ){3,}[^\s{}%\\$]+")
_PART = regex(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}")
_OPERATOR = regex(r"[<>=!]=?=?|&&|\|\||and|or|not|[*/+-]")
_SPEAKS_OF_PAST = regex(
    r"(?i)deprecat|legacy|\bold\b|previous|former|no longer|renamed|removed|migrat|backward"
    r"|\bnot[_ .]?(?:in\b|to|contain|include|match)|assert_?not|assert ?!|refute|instead of"
)
_MOST_SOUGHT = 80
_MOST_HOLDERS = 12
_MOST_SHOWN = 6
_SHORTEST_KEY, _SHORTEST_LINE = 10, 24
_FEW = 3

Form = Literal["line", "string", "term"]


class _Replaced(NamedTuple):
    text: str
    form: Form
    edits: Sequence[Edit]


def twins(texts: Texts, edits: Sequence[Edit]) -> list[LooseEnd]:
    """The likely ones first. Each place is given once."""
    replaced = _replaced(texts, edits)[:_MOST_SOUGHT]
    holders = texts.holders({each.text for each in replaced})
    found: list[LooseEnd] = []
    for each in replaced:
        if len(holders[each.text]) <= _MOST_HOLDERS:
            found += _left_behind(each, holders[each.text], texts)
    by_place: dict[tuple[str, int | None], LooseEnd] = {}
    for twin in sorted(found, key=lambda twin: not twin.is_likely):
        by_place.setdefault((twin.path, twin.line), twin)
    return list(by_place.values())


def _replaced(texts: Texts, edits: Sequence[Edit]) -> list[_Replaced]:
    """What is on removed lines and on no added one. What is replaced most often comes first."""
    added = "\n".join(line for lines in texts.added.values() for line in lines.values())
    by_text: dict[tuple[str, Form], list[Edit]] = defaultdict(list)
    for edit in edits:
        for key in dict.fromkeys(_pieces(edit)):
            by_text[key].append(edit)
    ranked = sorted(by_text.items(), key=lambda item: -len(item[1]))[: 10 * _MOST_SOUGHT]
    return [
        _Replaced(text, form, own)
        for (text, form), own in ranked
        if _is_worth_seeking(form, own) and not (text in added and whole(text).search(added))
    ]


def _pieces(edit: Edit) -> Iterator[tuple[str, Form]]:
    """The parts of a removed line that are too particular to stand elsewhere by chance."""
    is_remark = is_comment(edit.old) and not is_document(edit.path)
    if is_remark or is_import(edit.old):
        return
    if edit.new and len(edit.old) >= _SHORTEST_LINE and not paths.is_test(edit.path):
        yield _bare(edit.old), "line"
    if is_program(edit.path):
        yield from ((string, "string") for string in filter(_is_telling, strings_in(edit.old)))
    yield from ((term, "term") for term in _lost_terms(edit))


def _is_telling(string: str) -> bool:
    is_key_or_phrase = _KEY.fullmatch(string) or _PHRASE.fullmatch(string)
    return len(string) >= _SHORTEST_KEY and bool(is_key_or_phrase)


def _lost_terms(edit: Edit) -> list[str]:
    """The paths and hyphenated names that the line no longer has."""
    terms = _TERM.findall(edit.old)
    return [term for term in terms if len(term) >= _SHORTEST_KEY and term not in edit.new]


def _bare(line: str) -> str:
    return (without_comments(line) or line).rstrip(", ")


def _is_worth_seeking(form: Form, edits: Sequence[Edit]) -> bool:
    if form == "term":
        return len({edit.path for edit in edits}) > 1
    return form == "string" or _is_mended(edits[0]) or is_manifest(edits[0].path)


def _is_mended(edit: Edit) -> bool:
    """Whether only an operator or a literal differs, or a list of types gains one."""
    old, new = edit.difference()
    if not old and len(new) == 2 and new[0] in ",|" and new[1][0].isupper():
        return is_program(edit.path) and edit.old[0].isupper()
    if not is_program(edit.path) or len(old) > 1 or len(new) != 1:
        return False
    return all(_OPERATOR.fullmatch(token) or token[0] in "\"'0123456789" for token in old + new)


def _left_behind(replaced: _Replaced, holders: set[str], texts: Texts) -> Iterator[LooseEnd]:
    standing = list(texts.places(replaced.text, holders))
    places = [place for place in standing if not _is_on_purpose(place, texts)]
    if not places or texts.is_generated(replaced.edits[0].path):
        return
    likely = _LIKELY[replaced.form](replaced, places, standing)
    first, *others = likely or places
    edit = replaced.edits[0]
    more = f", as {count(len(others), 'other line does', 'other lines do')}" if others else ""
    done = "replaces" if edit.new and edit.difference()[1] else "removes"
    yield LooseEnd(
        kind="twin",
        path=first.path,
        line=first.line,
        subject=replaced.text,
        message=f"the change {done} `{_shortened(replaced.text)}` in {edit.path}, "
        f"but this line still has it{more}",
        fix="make the same change here, unless the difference is meant",
        related=(
            Place(edit.path, edit.line, "changed here"),
            *(place._replace(note="also here") for place in others[:_MOST_SHOWN]),
        ),
        is_likely=bool(likely),
    )


def _shortened(text: str) -> str:
    return text if len(text) <= 70 else text[:67] + "..."


def _is_on_purpose(place: Place, texts: Texts) -> bool:
    """Whether the words around it speak of the past, or a test makes sure that it is gone."""
    around = texts.lines(place.path)[max(place.line - 3, 0) : place.line]
    return any(map(_SPEAKS_OF_PAST.search, around))


def _same_lines(replaced: _Replaced, places: list[Place], _: list[Place]) -> list[Place]:
    """Mended code that stands unmended, or a manifest's line that a document repeats."""
    edit = replaced.edits[0]
    same = [place for place in places if _bare(place.note) == replaced.text]
    if is_manifest(edit.path):
        is_dependency = "version" not in edit.old.lower()
        return [p for p in same if is_dependency and is_document(p.path)]
    return _unmended(edit, same)


def _unmended(edit: Edit, same: list[Place]) -> list[Place]:
    """A common line stands in many places by chance, unless the edit corrects its spelling."""
    code = [place for place in same if is_program(place.path)]
    old, new = edit.difference()
    is_respelt = bool(old) and _parts(old[0]) == _parts(new[0]) != []
    is_particular = len(tokens_of(edit.old)) >= 10 and len(code) <= _FEW
    return code if is_respelt or is_particular else []


def _same_strings(replaced: _Replaced, places: list[Place], standing: list[Place]) -> list[Place]:
    """A key or a message that the code no longer has, or that is renamed in only one file."""
    text, edit = replaced.text, replaced.edits[0]
    in_code = [p for p in standing if is_program(p.path) and not is_comment(p.note)]
    successors = [each for each in strings_in(edit.new) if each not in edit.old]
    if not successors:
        return []
    if not in_code:
        is_phrase = " " in text  # a test that still expects it would fail, so it is the test's own
        return [p for p in places if not (is_source(p.path) and is_phrase)]
    is_renamed = len(set(_parts(text)) & set(_parts(successors[0]))) > 1 and " " not in text
    if not is_renamed or len(in_code) > _FEW + 1:
        return []
    # The edited file was looked at, and a line that has both keys means to.
    unseen = [p for p in places if p in in_code and p.path != edit.path]
    return [
        p for p in unseen if text in strings_in(p.note) and successors[0] not in strings_in(p.note)
    ]


def _same_terms(replaced: _Replaced, places: list[Place], standing: list[Place]) -> list[Place]:
    """What a sweep missed: the change takes the term out of most of the lines that had it."""
    # A value that only tests give up may well live on.
    if all(paths.is_test(edit.path) for edit in replaced.edits):
        return []
    is_sweep = len(replaced.edits) >= max(_FEW, 2 * len(standing))
    return [place for place in places if not paths.is_test(place.path)] if is_sweep else []


def _parts(text: str) -> list[str]:
    return [part.lower() for part in _PART.findall(text)]


_LIKELY = {"line": _same_lines, "string": _same_strings, "term": _same_terms}
