"""Claims about a whole kind of file: "adds tests", "updates docs", "docs only", "comments only"."""

import re
from collections.abc import Iterator, Sequence

from pullproof.claims.facts import Facts, file_evidence
from pullproof.claims.purpose import Purpose, may_be_test, ships
from pullproof.claims.reading.assertions import Assertion
from pullproof.claims.settle.outcome import Fault, Met, Open, Outcome
from pullproof.model.change import FileChange
from pullproof.model.patterns import regex
from pullproof.model.report import Evidence
from pullproof.model.rules.description import CLAIM_KIND_UNMET
from pullproof.model.text import count

# Tests that live beside the code they test.
_TEST_CODE = regex(r"(?im)#\[[\w:]*test|@test\b|^\s*test\s+\"|^\W*>>> |\bassert_\w+!\(")
_TEST_TALK = regex(r"(?i)test|assert|expect\(")
_COMMENT = regex(r"\s*(?:#(?!\w|\[|!)|//|/\*|\*|--\s|<!--|\"\"\"|'''|;;)")
_DOC_TALK = regex(r"(?i)\"\"\"|'''|//|/\*|# |help|usage|description|\bdoc|brief")
# A string that stands alone at the top of a file or a block, where the grammar sees no comment.
_DOCSTRING = regex(r"(?s)(\A|:[ \t\r]*\n)[ \t]*[ru]?(\"{3}|'{3}).*?\2")
_TOPICS = ("format", "comment", "whitespace")
_MOST_SHOWN = 3
_ALLOWED: dict[str, tuple[Purpose, ...]] = {
    "docs-only": ("docs", "asset"),
    "tests-only": ("test",),
    "cosmetic": ("docs",),
    "no-code": ("docs", "asset", "test", "ci", "config", "manifest", "lock"),
}
_SAID = {
    "docs-only": "only documentation changed",
    "tests-only": "only tests changed",
    "cosmetic": "only comments or formatting changed",
    "no-code": "no code changed",
}


def settle(assertion: Assertion, facts: Facts) -> Iterator[Outcome]:
    if assertion.kind == "tests":
        outcome = _tests(assertion, facts)
    elif assertion.kind == "docs":
        outcome = _docs(assertion, facts)
    else:
        outcome = _only(assertion, facts)
    if assertion.firm or isinstance(outcome, Met):
        yield outcome


def _shown(files: Sequence[FileChange]) -> tuple[Evidence, ...]:
    return tuple(map(file_evidence, files[:_MOST_SHOWN]))


def _tests(assertion: Assertion, facts: Facts) -> Outcome:
    if tests := [file for file in facts.having("test") if file.status != "deleted"]:
        return Met(_shown(tests))
    if inline := _TEST_CODE.search(facts.added.text):
        return Met((facts.added.hit(*inline.span()).evidence("test code is added"),))
    context = "\n".join(
        line for file in facts.having("code") for h in file.hunks for line in h.lines
    )
    perhaps = any(may_be_test(file.path) for file in facts.files if file.status != "deleted")
    perhaps = perhaps or any("test" in name.lower() for name in facts.enclosing.names)
    if perhaps or facts.having("ci") or _TEST_TALK.search(context):
        return Open("no changed file is plainly a test")
    return _absent(assertion, "tests", facts)


def _docs(assertion: Assertion, facts: Facts) -> Outcome:
    if docs := facts.having("docs"):
        return Met(_shown(docs))
    changed = (*facts.added.rows, *facts.removed.rows)
    if any(
        _COMMENT.match(text) or _DOC_TALK.search(text) or is_prose(text) for *_, text in changed
    ):
        return Open("no page of documentation changed, but comments or help text may have")
    return _absent(assertion, "documentation", facts)


def is_prose(line: str) -> bool:
    return sum(word.strip(".,").isalpha() for word in line.split()[:40]) >= 6


def _absent(assertion: Assertion, what: str, facts: Facts) -> Outcome:
    if not facts.subject.change.complete:
        return Open("the diff is not complete")
    return Fault(
        rule=CLAIM_KIND_UNMET,
        subject=what,
        message=f"the description promises {what}, but the diff holds none",
        fix=f"push the {what}, or remove the claim",
        token=assertion.token,
        evidence=(Evidence(note=f"looked at {count(len(facts.files), 'changed file')}"),),
        proven=not assertion.boilerplate,
    )


def _only(assertion: Assertion, facts: Facts) -> Outcome:
    others = [f for f in facts.files if facts.purposes[f.path] not in _ALLOWED[assertion.kind]]
    verdicts = [(file, is_cosmetic(file, facts)) for file in others]
    if all(cosmetic for _, cosmetic in verdicts) and facts.subject.change.complete:
        note = f"true of each of the {count(len(facts.files), 'changed file')}"
        return Met((Evidence(note=note), *_shown(facts.files)))
    code = altered_code(facts, tests_too=assertion.kind in ("docs-only", "cosmetic"))
    if not code:
        return Open("other files changed too, though perhaps not in what they do")
    if _is_the_topic(assertion, code):
        return Open("the words may say what the changed code is for")
    return Fault(
        rule=CLAIM_KIND_UNMET,
        subject=code[0].path,
        message=f"the description says {_SAID[assertion.kind]}, but `{code[0].path}` changes code",
        fix="describe that change too, or move it to another pull request",
        token=assertion.token,
        evidence=_shown(code),
        proven=not assertion.boilerplate and any(facts.purposes[f.path] == "code" for f in code),
    )


def _is_the_topic(assertion: Assertion, code: Sequence[FileChange]) -> bool:
    """ "Formatting only" is also said of a change to the code that formats output."""
    topics = [topic for topic in _TOPICS if topic in assertion.token.text]
    return any(topic in file.path.lower() for topic in topics for file in code)


def altered_code(facts: Facts, *, tests_too: bool = False) -> list[FileChange]:
    """The source files that surely change in more than comments and layout."""
    files = [file for file in facts.having("code") if ships(file.path)]
    files += facts.having("test") if tests_too else []
    return [file for file in files if is_cosmetic(file, facts) is False]


def is_cosmetic(file: FileChange, facts: Facts) -> bool | None:
    """Whether only comments and layout differ. None if that cannot be told."""
    same = facts.same_syntax(file)
    if same or _differs_in_docstrings(file, facts):
        return True
    if same is False:
        return False
    before, after = (
        [text for _, text in lines if text.strip() and not _COMMENT.match(text)]
        for lines in (file.removed(), file.added())
    )
    if file.hunks and [line.rstrip() for line in before] == [line.rstrip() for line in after]:
        return True if not before else None
    # With no grammar, a line may be the inside of a comment; one that ends as code does is not.
    squeezed = ["".join("".join(lines).split()) for lines in (before, after)]
    code_like = any(re.search(r"[;{}]\s*$|\w\(.*\)\s*$|\w = \S", line) for line in before + after)
    trailing = any(re.search(r"\s(?://|#|/\*|--)\s", line) for line in before + after)
    return False if code_like and not trailing and squeezed[0] != squeezed[1] else None


def _differs_in_docstrings(file: FileChange, facts: Facts) -> bool:
    def code(data: bytes | None) -> list[str]:
        lines = (data or b"").decode("utf-8", "replace").split("\n")
        text = "\n".join(
            line for line in lines if line.strip() and not line.lstrip().startswith("# ")
        )
        return [line for line in _DOCSTRING.sub(r"\1", text).splitlines() if line.strip()]

    if not (
        file.hunks and file.status == "modified" and facts.purposes[file.path] in ("code", "test")
    ):
        return False
    return code(facts.subject.base.read(file.path)) == code(facts.subject.head.read(file.path))
