"""Masks what looks like a credential, in text that leaves this machine. Lines keep their number."""

import re

MASK = "[masked]"

_TOKEN = re.compile(
    r"(?<![A-Za-z0-9])(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{20,}|gl[a-z]{2,5}-[\w-]{20,}"
    r"|sk-(?:ant|proj|svcacct)-[\w-]{20,}|sk-[A-Za-z0-9]{32,}|[sr]k_(?:live|test)_\w{16,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35}|xox[abeprs]-[\w-]{10,}|npm_[A-Za-z0-9]{36}"
    r"|hf_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{20,}|(?<![_-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})"
)
_AFTER_A_LEAD = re.compile(
    r"(?P<lead>x-access-token:|://[^\s/:@]{0,100}:(?=[^\s/@]{1,200}@)|\b(?:Bearer|Basic) )"
    r"(?P<value>(?<=:)[^\s/@]+|(?=[A-Za-z]{0,40}\d)[\w.~+/=-]{16,})"
)
_ASSIGNED = re.compile(
    r"""(?P<lead>(?:pass(?:word|wd|phrase)|secret|token|credential|(?:api|access|private)[_-]?key)
        \w{0,30}["']?(?::[ ]\w{1,10})?[ \t]{0,9}(?::=|=>|[:=])[ \t]{0,9}(?P<quote>["'`])?)
    (?P<value>(?(quote)[^\s"'`{}$]{6,}(?=["'`])|
        (?=[^\s\d]{0,99}\d)[\w+/=!@#%^*-]{10,500}+(?=\s|$)))""",
    re.IGNORECASE | re.VERBOSE,
)
_KEY_BLOCK = re.compile(r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY.*?(?:-----END |\Z)", re.DOTALL)
_KEY_DATA = re.compile(r"[A-Za-z0-9+/=]{16,}")
_KEY_LINE = re.compile(r"^([+\- ]?)[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?(?=\r?$)", re.MULTILINE)


def mask(text: str) -> str:
    text = _KEY_BLOCK.sub(lambda block: _KEY_DATA.sub(MASK, block[0]), text)
    text = _KEY_LINE.sub(rf"\1{MASK}", text)  # a hunk may show a key without its first line
    text = _TOKEN.sub(MASK, text)
    for pattern in (_AFTER_A_LEAD, _ASSIGNED):
        text = pattern.sub(rf"\g<lead>{MASK}", text)
    return text
