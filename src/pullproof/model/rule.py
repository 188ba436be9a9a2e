"""A rule: one kind of finding, with its defaults and its explanation."""

from sys import intern
from types import ModuleType

from msgspec import Struct

from pullproof.model.report import Confidence, Evidence, Excerpt, Finding, Level
from pullproof.model.severity import Scores


class Rule(Struct, frozen=True, kw_only=True):
    id: str
    check: str = ""  # `checks.RULES` fills it in from the check that declares the rule
    summary: str
    explanation: str
    likelihood: float
    impact: float
    relevance: float = 1.0
    level: Level = "warning"  # of a rule at "error", a finding that is not proven is a warning
    stays_note: bool = False  # whether no policy may raise it
    strict: bool = False  # whether the strict policy makes it block
    gate: str = "G-INTENT"  # what it trips when it blocks

    def finding(
        self,
        subject: str,
        message: str,
        *,
        confidence: Confidence = "proven",
        path: str | None = None,
        line: int | None = None,
        source: str | None = None,
        symbol: str | None = None,
        excerpt: Excerpt | None = None,
        evidence: tuple[Evidence, ...] = (),
        fix: str | None = None,
        scores: tuple[float, float] | None = None,
        minor: bool = False,
        cause: str | None = None,
    ) -> Finding:
        """A finding under the default policy, in which only proof blocks.

        The pipeline gives it its id and applies the repository's own levels. A `minor` one is a
        note unless those raise it. Findings with the same `cause` are reported as one.
        """
        likelihood, impact = scores or (self.likelihood, self.impact)
        return Finding(
            rule=self.id,
            level="note" if minor else self._default_level(confidence),
            demoted="minor" if self.stays_note else None,
            confidence=confidence,
            scores=Scores(likelihood, impact, self.relevance),
            gate=self.gate,
            subject=subject,
            path=path,
            line=line,
            source=source,
            symbol=symbol,
            message=intern(message),  # one cause may have many thousands alike
            excerpt=excerpt,
            evidence=evidence,
            fix=fix and intern(fix),
            cause=cause and intern(cause),
        )

    def _default_level(self, confidence: Confidence) -> Level:
        if self.level == "error" and confidence != "proven":
            return "warning"
        return self.level


def rules_in(module: ModuleType) -> tuple[Rule, ...]:
    return tuple(value for value in vars(module).values() if isinstance(value, Rule))
