"""What a compiler, a type checker or a linter says of one place."""

from typing import Literal

from msgspec import Struct

Kind = Literal["compile", "type", "lint"]


class Diagnostic(Struct, frozen=True, omit_defaults=True):
    kind: Kind
    message: str
    path: str = ""
    line: int = 0
    code: str = ""  # the tool's own name for the rule
    is_new: bool | None = None  # if the tool has compared with a baseline of its own
