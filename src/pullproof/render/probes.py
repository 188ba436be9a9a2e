"""A probe as the formats show it: ready to paste, and unable to act on what displays it."""

from pullproof.languages import suffix_of
from pullproof.model.probe import Reproduction
from pullproof.model.secrets import mask
from pullproof.render.markup import block, code
from pullproof.render.terminal import inert

_MOST_LINES = 120


def code_lines(probe: Reproduction) -> list[str]:
    lines = mask(probe.code).strip("\n").expandtabs(4).splitlines()
    shown = [inert(line) for line in lines[:_MOST_LINES]]
    return [*shown, "… `--format json` has the rest"] if len(lines) > _MOST_LINES else shown


def plain(probe: Reproduction) -> str:
    opening = inert(mask(f"Probe: save as {probe.path}, and run `{probe.command}`"))
    return "\n".join((opening, "", *code_lines(probe)))


def markdown(probe: Reproduction) -> str:
    suffix = suffix_of(probe.path).lstrip(".")
    listing = block(code_lines(probe), suffix if suffix.isalnum() else "text")
    return f"**Probe:** save as {code(probe.path)}, and run {code(probe.command)}\n\n{listing}"
