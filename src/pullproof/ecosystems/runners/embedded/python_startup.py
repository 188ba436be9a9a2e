"""Runs as `sitecustomize` in the project's own Python, so that tests import the copy's code.

The project's folders go ahead of an installed release of it. Where the copy cannot be shown at
the checkout's own path, imports that an editable install sends to the checkout go to the copy.
"""

from __future__ import annotations

import json
import os
import sys
from importlib.machinery import PathFinder
from typing import Any


def _put_ahead_of_packages(folders: list[str]) -> None:
    installed = ("site-packages", "dist-packages")
    first = next(
        (n for n, entry in enumerate(sys.path) if entry.endswith(installed)), len(sys.path)
    )
    sys.path[first:first] = filter(os.path.isdir, folders)


def _redirect(checkout: str, copy: str) -> None:
    # The interpreter itself may lie in the checkout, in a folder that was not copied.
    own = tuple(os.path.realpath(folder) + os.sep for folder in (sys.prefix, sys.base_prefix))
    inside = tuple(folder for folder in own if folder.startswith(checkout))

    def moved(path: str) -> str:
        real = os.path.realpath(path) + os.sep
        if not real.startswith(checkout) or real.startswith(inside):
            return path
        return (copy + real[len(checkout) :]).rstrip(os.sep)

    class Redirect:
        @staticmethod
        def find_spec(name: str, path: Any = None, target: Any = None) -> Any:
            later = sys.meta_path[sys.meta_path.index(Redirect) + 1 :]
            specs = (f.find_spec(name, path, target) for f in later if hasattr(f, "find_spec"))
            spec = next(filter(None, specs), None)
            if spec is None or not spec.has_location or moved(spec.origin or "") == spec.origin:
                return spec
            from importlib.util import spec_from_file_location

            origin = moved(spec.origin or "")
            if not os.path.exists(origin):
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)
            return spec_from_file_location(name, origin)

    sys.path[:] = [entry and moved(entry) for entry in sys.path]
    sys.meta_path.insert(0, Redirect)


def _run_the_hidden_sitecustomize(here: str) -> None:
    later = sys.path[sys.path.index(here) + 1 :] if here in sys.path else []
    hidden = PathFinder.find_spec("sitecustomize", later)
    if hidden and hidden.loader:
        from importlib.util import module_from_spec

        hidden.loader.exec_module(module_from_spec(hidden))


def _start() -> None:
    here = os.path.dirname(__file__)
    with open(os.path.join(here, "copy.json")) as file:
        settings = json.load(file)
    checkout, copy = settings["checkout"] + os.sep, settings["copy"] + os.sep
    _put_ahead_of_packages([(copy + root).rstrip(os.sep) for root in settings["roots"]])
    _run_the_hidden_sitecustomize(here)
    if copy != checkout:
        _redirect(checkout, copy)


if __name__ == "sitecustomize":
    _start()
