"""One suite for every language pack.

`cases/LANGUAGE.cases` holds cases (see `support.case`), each under a line `=== topic` or
`=== topic: a few words`. A topic that the language lacks says `=== topic: does not apply: why`.
Every finding about a caller must be marked, so a pack that says too much fails as well.
"""

import re
from pathlib import Path

import pytest
from support.case import parse_case

from pullproof.languages import LANGUAGES, language_of
from pullproof.pipeline import Request, Settings, gather, run

TOPICS = {
    "definitions",
    "visibility",
    "local and nested symbols",
    "imports and aliases",
    "shadowing",
    "methods and their owners",
    "defaults",
    "variadics",
    "named arguments",
    "overloads",
    "trailing lambdas",
    "syntax errors",
    "constructors",
    "overrides",
    "moves",
}
ABSENT = "does not apply: "
FOLDER = Path(__file__).parent / "cases"


def sections(language):
    text = (FOLDER / f"{language}.cases").read_text("utf-8")
    if language == "tsx":  # another grammar for the same language
        text += re.sub(
            r"(?m)^(--- .*\.ts)$", r"\1x", (FOLDER / "typescript.cases").read_text("utf-8")
        )
    parts = re.split(r"(?m)^=== (.*)\n", text)
    pairs = zip(parts[1::2], parts[2::2], strict=True)
    return [(*title.partition(": ")[::2], body) for title, body in pairs]


CASES = [
    pytest.param(topic, text, id=f"{file.stem}: {topic}{f', {detail}' * bool(detail)}")
    for file in sorted(FOLDER.glob("*.cases"))
    for topic, detail, text in sections(file.stem)
    if not detail.startswith(ABSENT)
]


def impact_report(repo, case):
    base, head = case.commit_to(repo)
    return run(gather(Request(root=repo.path, base=base, head=head)), Settings(only=("impact",)))


def assert_exactly_as_marked(case, report):
    case.verify(report)
    unmarked = [f for f in report.findings if not any(mark.expects(f) for mark in case.marks)]
    assert not [(f.path, f.line, f.message) for f in unmarked]


@pytest.mark.parametrize("language", [one.name for one in LANGUAGES if one.name != "component"])
def test_each_topic_has_a_case_that_finds_something_or_a_reason_not_to(language):
    answered = {
        topic
        for topic, detail, text in sections(language)
        if detail.startswith(ABSENT) or topic == "syntax errors" or parse_case(text).marks
    }
    assert answered == TOPICS


@pytest.mark.parametrize(("topic", "text"), CASES)
def test_case(repo, topic, text):
    case = parse_case(text)
    report = impact_report(repo, case)
    assert_exactly_as_marked(case, report)
    reasons = {gap.reason for gap in report.unread}
    assert reasons == ({"parse_error_region"} if topic == "syntax errors" else set())
    assert report.verdict != "pass" or not (case.marks or reasons)


@pytest.mark.parametrize(
    "text", [c.values[1] for c in CASES if c.values[0] == "definitions"], ids=lambda _: ""
)
def test_files_saved_on_windows_give_the_same_findings(repo, text):
    case = parse_case(text)
    for path, content in case.head.items():
        mark = "" if content.startswith(("#!", "<?")) or "." not in path else "\ufeff"
        case.head[path] = mark + content.replace("\n", "\r\n")
    case.base |= {
        p: case.head[p] for p, old in case.base.items() if parse_case(text).head.get(p) == old
    }
    assert_exactly_as_marked(case, impact_report(repo, case))


@pytest.mark.parametrize("language", sorted(file.stem for file in FOLDER.glob("*.cases")))
def test_a_file_that_lacks_any_one_token_is_still_read(language):
    texts = [text for _, detail, text in sections(language) if not detail.startswith(ABSENT)]
    files = [file for text in texts for file in parse_case(text).head.items()]
    read = 0
    for path, content in files[::2]:
        known = language_of(path)
        for token in list(re.finditer(r"\w+|\S", content))[::3] if known else ():
            source = content[: token.start()] + content[token.end() :]
            reader = known.load().read(path, source.encode())
            assert all(d.line <= source.count("\n") + 1 for d in reader.outline.definitions)
            for word in set(re.findall(r"\w+", source)):
                reader.references(word)
            read += 1
    assert read
