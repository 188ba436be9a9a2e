"""The ways a forge says no, as types that callers can act on."""

from typing import ClassVar

from pullproof.model.errors import Error


class ForgeError(Error):
    """`status` and `said` are the forge's own HTTP status and words, where it answered."""

    CODE: ClassVar[str] = "FORGE_FAILED"

    def __init__(self, message: str, status: int | None = None, said: str = "") -> None:
        super().__init__(self.CODE, message)
        self.status = status
        self.said = said

    @property
    def may_pass(self) -> bool:
        """Whether the same request may well succeed later."""
        return isinstance(self, Unreachable | RateLimited | HeadMoved) or (self.status or 0) >= 500


class Unreachable(ForgeError):
    CODE = "FORGE_UNREACHABLE"


class TokenMissing(ForgeError):
    CODE = "TOKEN_MISSING"


class TokenRefused(ForgeError):
    CODE = "TOKEN_REFUSED"


class Forbidden(ForgeError):
    CODE = "TOKEN_FORBIDDEN"


class ReadOnly(Forbidden):
    CODE = "TOKEN_READ_ONLY"


class NotFound(ForgeError):
    CODE = "FORGE_NOT_FOUND"


class RateLimited(ForgeError):
    CODE = "FORGE_RATE_LIMITED"


class HeadMoved(ForgeError):
    CODE = "HEAD_MOVED"


class WriteUncertain(ForgeError):
    """A write got no answer and cannot be seen. It may still land, so read before trying again."""

    CODE = "WRITE_UNCERTAIN"


class AnchorRejected(ForgeError):
    """An inline comment is not on a line of the diff. No part of the review was posted."""

    CODE = "ANCHOR_REJECTED"


class PendingReview(ForgeError):
    """The account has a draft review, which may be a person's unsent work."""

    CODE = "PENDING_REVIEW"


class VerdictRefused(ForgeError):
    """This account may comment here, but not approve or ask for changes."""

    CODE = "VERDICT_REFUSED"


class OwnPull(VerdictRefused):
    CODE = "OWN_PULL_REQUEST"


class BodyTooLong(ForgeError):
    CODE = "BODY_TOO_LONG"
