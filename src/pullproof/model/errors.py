"""The one exception that reaches users."""


class Error(Exception):
    """Something stopped pullproof from checking.

    `message` is one line that names the cause and the fix. `code` is stable, for programs.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
