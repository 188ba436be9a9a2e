"""Which variables a change's code may see. A secret can have any name, so this is an allow-list."""

import re
from collections.abc import Collection, Mapping
from functools import cache

from msgspec import Struct

from pullproof.model.errors import Error
from pullproof.model.secrets import MASK, mask
from pullproof.model.words import words

_ORDINARY = words("""
    PATH HOME USER LOGNAME SHELL TERM TZ TMPDIR CI LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE
    LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME
    HTTP_PROXY HTTPS_PROXY NO_PROXY ALL_PROXY SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE
    GIT_SSL_CAINFO NIX_SSL_CERT_FILE LD_LIBRARY_PATH SOURCE_DATE_EPOCH
    APPDATA COMSPEC LOCALAPPDATA PATHEXT PROGRAMDATA PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP
    USERPROFILE WINDIR
""")
# A user name alone can be a token, as in `https://TOKEN@host`.
_CREDENTIAL = re.compile(
    r"://[^\s/@]+@|(?:passw(?:or)?d|passphrase|secret|token|_auth|api[-_.]?key)[\w-]*\W{0,3}[=:>]",
    re.IGNORECASE,
)
# The shell keeps these for itself, so no test can be waiting for them.
_OF_THE_SHELL = words("_ PWD OLDPWD SHLVL")
# A shorter value, such as `1` or `dev`, is also a part of ordinary words and numbers.
_MASKED_ANYWHERE_FROM = 6
_SHORTEST_PART = 5


class Environment(Struct, frozen=True):
    """The user's variables, divided into those that a change's code gets and the rest."""

    passed: Mapping[str, str]
    withheld: Mapping[str, str]
    secrets: tuple[str, ...]  # the values that the user chose to pass on

    def mask(self, text: str) -> str:
        """`text` without the secrets, or anything else that looks like a credential."""
        return mask(self.mask_secrets(text))

    def mask_secrets(self, text: str) -> str:
        for secret in self.secrets:
            for spelling in _spellings(secret):
                text = _mask_value(spelling, text)
        return text


def divide(
    environ: Mapping[str, str], of_tools: Collection[str], asked_for: Collection[str] = ()
) -> Environment:
    """Passes ordinary variables, those `of_tools`, and those that the user `asked_for`."""
    for name in asked_for:
        if name not in environ:
            shown = name.partition("=")[0]
            message = f"--env takes the name of a variable that is set; export {shown} first"
            raise Error("INVALID_REQUEST", message)

    def is_passed(name: str) -> bool:
        is_known = name.upper() in _ORDINARY or name.upper() in of_tools
        return name in asked_for or (is_known and not holds_credential(environ[name]))

    passed = {name: value for name, value in environ.items() if is_passed(name)}
    withheld = {name: environ[name] for name in environ.keys() - passed.keys() - _OF_THE_SHELL}
    secrets = sorted({environ[name] for name in asked_for} - {""}, key=len, reverse=True)
    return Environment(passed, withheld, tuple(secrets))


def holds_credential(text: str) -> bool:
    return _CREDENTIAL.search(text) is not None or mask(text) != text


@cache
def _spellings(secret: str) -> list[str]:
    """As it is, as test runners escape it in their reports, and each line of a long one."""
    import html
    import json
    from urllib.parse import quote

    escaped = [repr(secret)[1:-1], json.dumps(secret)[1:-1], html.escape(secret), quote(secret)]
    lines = [line for line in secret.splitlines() if len(line) >= _MASKED_ANYWHERE_FROM]
    return list(dict.fromkeys([secret, " ".join(secret.split()) or secret, *escaped, *lines]))


def _mask_value(value: str, text: str) -> str:
    if len(value) < _MASKED_ANYWHERE_FROM:
        return re.sub(rf"(?<![\w.]){re.escape(value)}(?![\w.])", MASK, text)
    text = text.replace(value, MASK)
    # Runners shorten a long value to its two ends, and we cut a long message short.
    for length in range(min(len(value) - 1, 200), _SHORTEST_PART - 1, -1):
        if text.endswith(value[:length]):
            text = text[:-length] + MASK
        for dots in ("...", "…"):
            text = text.replace(value[:length] + dots, MASK + dots)
            text = text.replace(dots + value[-length:], dots + MASK)
    return text
