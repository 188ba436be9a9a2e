"""Gathers a `Subject`, runs the checks on it and builds the `Report`."""

from pullproof.pipeline.checking import getting_ready
from pullproof.pipeline.gathering import gather
from pullproof.pipeline.request import Request, Settings
from pullproof.pipeline.running import context_for, run

__all__ = ["Request", "Settings", "context_for", "gather", "getting_ready", "run"]
