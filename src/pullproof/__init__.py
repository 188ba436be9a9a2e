"""Checks a pull request against its own description and the code around it."""

from pullproof._version import __version__

TYPE_CHECKING = False  # importing `typing` for this would slow every start
if TYPE_CHECKING:
    from pullproof.api import check
    from pullproof.model.errors import Error
    from pullproof.render.json.v1 import Report

__all__ = ["Error", "Report", "__version__", "check"]

_HOMES = {"check": "api", "Error": "model.errors", "Report": "render.json.v1"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'pullproof' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"pullproof.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
