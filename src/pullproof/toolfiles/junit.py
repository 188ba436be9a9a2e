"""JUnit XML, in the dialects that test runners write."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pullproof.model.patterns import regex
from pullproof.toolfiles.results import Case, failure, gist
from pullproof.toolfiles.tree import Unreadable

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

INTERRUPTED = "the run was interrupted"
_FILE_NAME = regex(r"\S+\.[cm]?[jt]sx?|\S+\.py")
_NOT_RUN = ("notrun", "disabled", "skipped")  # CTest and GoogleTest say so in an attribute


def junit_cases(root: "Element", name: str) -> list[Case]:
    if root.tag not in ("testsuites", "testsuite"):
        raise Unreadable(name, f"its root is <{root.tag[:40]}>, not <testsuites>")
    cases: list[Case] = []
    for suite in (root, *root.iterfind(".//testsuite")):  # runners nest suites as they like
        own = [_case(element, suite) for element in suite.iterfind("testcase")]
        cases += _blaming_set_up(own)
        cases += _errors_of_suite(suite)
    return cases


def _case(element: "Element", suite: "Element") -> Case:
    group, title = element.get("classname", "").strip(), element.get("name", "").strip()
    path = element.get("file") or suite.get("file") or suite.get("filepath") or ""
    if not (group or title):  # pytest leaves this for the test that was running
        return Case("", "", "failed", INTERRUPTED)
    if group == "test":  # node:test gives every test this class, and its group as the suite
        group = suite.get("name", group)
    # A failing `todo` of node:test has a failure too, and is allowed to.
    if (skip := element.find("skipped")) is not None or element.get("status") in _NOT_RUN:
        is_whole_file = skip is not None and skip.get("message") == "collection skipped"
        return (
            Case(title, "", "skipped") if is_whole_file else Case(group, title, "skipped", "", path)
        )
    problem = next((child for child in element if child.tag in ("failure", "error")), None)
    if problem is not None:
        return _failed(group, title, path, problem)
    was_retried = any(child.tag in ("flakyFailure", "flakyError") for child in element)
    return Case(group, title, "flaky" if was_retried else "passed", "", path, _seconds(element))


def _failed(group: str, title: str, path: str, problem: "Element") -> Case:
    message, text = problem.get("message", "").strip(), problem.text or ""
    # jest-junit repeats every test's name as its class, so that alone does not mark a file.
    names_a_file = title in (group, path) and _FILE_NAME.fullmatch(title)
    if message == "collection failure" or names_a_file or group == "Test suite failed to run":
        return Case(title, "", "unloaded", gist(text or message), path)
    return failure(group, title, message.partition("\n")[0] or text, path)


def _blaming_set_up(cases: list[Case]) -> Iterator[Case]:
    """When `beforeAll` throws, Vitest fails the group and calls its tests skipped."""
    failed = [case for case in cases if case.state in ("failed", "unloaded")]
    for case in cases:
        around = (each for each in failed if case.state == "skipped" and _is_group_of(each, case))
        cause = next(around, None)
        yield case._replace(state="failed", message=cause.message) if cause else case


def _is_group_of(group: Case, test: Case) -> bool:
    is_above = not group.name or test.name.startswith(f"{group.name} > ")
    return group.group == test.group and is_above


def _errors_of_suite(suite: "Element") -> Iterator[Case]:
    """A failure that belongs to no test, such as a class that does not load."""
    name = suite.get("name", "")
    problems = [child for child in suite if child.tag in ("error", "failure")]
    for problem in problems:
        yield Case(name, "", "unloaded", gist(problem.get("message") or problem.text or ""))
    is_counted = any(suite.get(key, "0") not in ("", "0") for key in ("errors", "failures"))
    is_listed = suite.find(".//error") is not None or suite.find(".//failure") is not None
    if is_counted and not is_listed and suite.find("testsuite") is None:
        yield Case(name, "", "unloaded", "the report counts a failure that it does not list")


def _seconds(element: "Element") -> float:
    try:
        return float(element.get("time", 0))
    except ValueError:
        return 0.0
