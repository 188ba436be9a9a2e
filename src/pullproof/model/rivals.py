"""What the new tests of one pull request do on the code of another."""

from msgspec import Struct

from pullproof.model.evidence import State


class CrossedTest(Struct, frozen=True):
    name: str
    state: State | None  # None if it gave no result there
    message: str


class Crossing(Struct, frozen=True, kw_only=True):
    tests_of: int
    code_of: int
    tests: tuple[CrossedTest, ...]
    problems: tuple[str, ...]

    @property
    def passes(self) -> bool:
        return bool(self.tests) and all(test.state == "passed" for test in self.tests)

    @property
    def fails(self) -> bool:
        """A test that does not load may only use other names, so it shows nothing."""
        return any(test.state == "failed" for test in self.tests)
