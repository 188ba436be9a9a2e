"""What `context`, `impact`, `dead-code` and `review` share."""

from typing import Any

from pullproof.cli import options
from pullproof.cli.help import tuning_option
from pullproof.git.repository import NOT_A_REPOSITORY, UNBORN_HEAD
from pullproof.model.errors import Error
from pullproof.model.subject import Subject
from pullproof.pipeline import Request, gather

_EXCLUSIONS = (
    tuning_option("--exclude-dir", multiple=True, metavar="NAME", help="Leave out such folders."),
    tuning_option("--exclude-glob", multiple=True, metavar="GLOB", help="Leave out such files."),
)
_INCLUDABLE = ("vendor", "tests", "build", "generated")
_CANDIDATES = (
    tuning_option(
        "--framework", multiple=True, metavar="NAME", help="Its files are live: nextjs or laravel."
    ),
    *(
        tuning_option(
            f"--include-{kind}", is_flag=True, help=f"Look for dead code in {kind} files too."
        )
        for kind in _INCLUDABLE
    ),
)


def _exclusions(values: options.Values) -> tuple[str, ...]:
    folders = (name.strip("/") for given in values.pop("exclude_dir") for name in given.split(","))
    return (*(f"**/{name}/" for name in folders if name), *values.pop("exclude_glob"))


def _candidates(values: options.Values) -> dict[str, Any]:
    included = tuple(kind for kind in _INCLUDABLE if values.pop(f"include_{kind}"))
    return {"include": included, "frameworks": tuple(map(str.lower, values.pop("framework")))}


# `exclude`: patterns to add to the policy's. `candidates`: values for its `[dead-code]` table.
exclusion_options = options.bundle("exclude", _EXCLUSIONS, _exclusions)
candidate_options = options.bundle("candidates", _CANDIDATES, _candidates)
confidence_option = tuning_option(
    "--no-confidence-filter",
    "unfiltered",
    is_flag=True,
    help="Treat low-confidence callers like the others.",
)


def gather_or_skip(request: Request) -> Subject | Error:
    """Outside git, or before the first commit, there is nothing to analyse and nothing wrong."""
    try:
        return gather(request)
    except Error as error:
        unborn = error.code == UNBORN_HEAD and request.base is None
        if request.pull is None and (unborn or error.code == NOT_A_REPOSITORY):
            return error
        raise


def skipped(why: Error) -> dict[str, str]:
    return {"reason": why.code.lower(), "source": "git", "message": why.message}


def policy_flags(exclude: tuple[str, ...], *, block_unsure: bool = False) -> dict[str, Any]:
    """`Settings.flags` for the options that all of these commands have."""
    return {"exclude": exclude, "rules": {"possible-caller": "error"} if block_unsure else {}}
