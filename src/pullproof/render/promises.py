"""How far a description's promises were checked, as every format words it."""

from pullproof.model.report import CheckStatus, Claim, Report


def left_for_reviewer(report: Report) -> list[Claim]:
    """The statements that neither the code, a run nor a model has settled."""
    return [claim for claim in report.claims if claim.status == "unverified" and not claim.ruling]


def why_it_passes(report: Report) -> str:
    """Tells a change that was seen to work from one that only raised no alarm."""
    left = left_for_reviewer(report)
    shown = [claim for claim in report.claims if claim.shown_by_running]
    if whole := next((claim for claim in shown if claim not in left), None):
        return f"shown to work: {whole.shown_by_running}"
    if shown:
        return f"shown to work in part: {shown[0].shown_by_running}"
    # The title, or else the first statement, says what the change is for.
    if report.claims and report.claims[0] in left:
        return "the checks found nothing to act on, but nobody checked the main promise"
    return "the checks found nothing to act on"


def state_of(check: CheckStatus, report: Report) -> str:
    """A check's status for a reader, to whom "passed" would say more than is known."""
    if check.status != "passed":
        return check.status
    has_doubts = left_for_reviewer(report) or any(c.status == "contradicted" for c in report.claims)
    if check.name == "claims" and has_doubts:
        return "open"
    return "compared" if check.name == "behaviour" else check.status
