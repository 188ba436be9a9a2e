"""What every check is given."""

from pullproof.config.policy import Policy
from pullproof.model.subject import Subject


class Context:
    """One is shared by all checks of a run, so work cached on it is done once."""

    def __init__(self, subject: Subject, policy: Policy, strict: bool = False) -> None:
        self.subject = subject
        self.policy = policy
        self.strict = strict
