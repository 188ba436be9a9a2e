"""A diff from outside, which a shell, an editor or a mailer may have reshaped."""

import codecs
import re

from msgspec.structs import replace

from pullproof.diff.parse import parse
from pullproof.files.text import as_utf8, unicode_form
from pullproof.model.change import Change
from pullproof.model.errors import Error
from pullproof.model.patterns import regex
from pullproof.model.subject import Description

_COLOUR = regex(rb"\x1b\[[0-9;]*m")
_COLOURED_HEADER = regex(rb"^\x1b\[[0-9;]*m(diff |--- )", re.MULTILINE)
_CRLF_HEADER = regex(rb"^(diff --git |index [0-9a-f]+\.\.|@@ -)[^\n]*\r\n", re.MULTILINE)
_MAIL = regex(rb"^From [0-9a-f]{40,64} Mon Sep 17 00:00:00 2001\n", re.MULTILINE)
_NEXT_MAIL = regex(rb"^(?=From \S+ \w{3} \w{3} [ \d]?\d )", re.MULTILINE)
_MAIL_HEADER = regex(rb"From |[\w-]+:")
_ENCODED = regex(rb"(?i)\nContent-Transfer-Encoding: *(quoted-printable|base64)")
_WRAPPING = regex(rb"(?i)\nContent-(Type|Transfer-Encoding):.*(\n[ \t].*)*")
_PADDED = regex(rb"\nindex [0-9a-f]+\.\.[0-9a-f]+( \d+)? +\n")
_END_OF_MESSAGE = regex(r"^(---$|diff --git )", re.MULTILINE)
_OUTSIDE = regex(r"^([/\\]|[A-Za-z]:[/\\])|(^|[/\\])\.\.([/\\]|$)")


def read(data: bytes) -> tuple[Change, Description | None]:
    """The change in a supplied diff, and the commit messages if it came as mail."""
    data = _restore(data)
    if _PADDED.search(data):
        message = "spaces were added to the ends of the diff's lines; save it with `git diff >FILE`"
        raise Error("PARSE_ERROR", message)
    change = parse(data)
    if not change.files and change.complete and data.strip():
        raise Error("PARSE_ERROR", "this is not a unified diff; use `git diff` or `diff -u`")
    for file in change.files:
        for path in (file.old_path, file.new_path):
            if path and _OUTSIDE.search(path):
                message = f"the diff names {path}, outside the root; make it from the root folder"
                raise Error("PATH_OUT_OF_BOUNDS", message)
    return change, _description(data)


def _description(data: bytes) -> Description | None:
    """The message of one mail, or those of a series as one body without a title."""
    messages = [_message(mail) for mail in _MAIL.split(data)[1:]]
    if len(messages) > 1:
        body = "\n\n".join(f"{message.title}\n\n{message.body}".strip() for message in messages)
        return replace(messages[0], title="", body=body, origin="commits")
    return messages[0] if messages else None


def _restore(data: bytes) -> bytes:
    if not unicode_form(data).startswith("utf-8"):
        data = as_utf8(data)
    data = data.removeprefix(codecs.BOM_UTF8)
    if _COLOURED_HEADER.search(data):
        data = _COLOUR.sub(b"", data)
    if b"\n" not in data.rstrip(b"\n"):
        data = data.rstrip(b"\n").replace(b"\r", b"\n")
    # Git ends its own lines with LF, even among CRLF content.
    if _CRLF_HEADER.search(data):
        data = data.replace(b"\r\n", b"\n")
    return b"".join(map(_unwrapped, _NEXT_MAIL.split(data))) if _ENCODED.search(data) else data


def _unwrapped(mail: bytes) -> bytes:
    """A mail as a client saves it, without its transfer encoding and the bounds of its parts."""
    from email import message_from_bytes

    mail = mail.replace(b"\r\n", b"\n") if mail.partition(b"\n")[0].endswith(b"\r") else mail
    try:
        parts = [part.get_payload(decode=True) for part in message_from_bytes(mail).walk()]
    except RecursionError:
        raise Error("PARSE_ERROR", "the mail has too many layers; save the patch alone") from None
    texts = [part for part in parts if isinstance(part, bytes) and part]
    head, _, _ = mail.partition(b"\n\n")
    if not (_ENCODED.search(mail) and _MAIL_HEADER.match(head)):
        return mail
    texts = [text.replace(b"\r\n", b"\n") if _CRLF_HEADER.search(text) else text for text in texts]
    return b"\n".join((_WRAPPING.sub(b"", head), b"", *texts))


def _message(mail: bytes) -> Description:
    from email import message_from_bytes, policy

    message = message_from_bytes(mail, policy=policy.default)
    title = re.sub(r"^\[[^\]]*PATCH[^\]]*\]\s*", "", str(message.get("Subject", "")))
    payload = message.get_payload(decode=True)
    body = payload.decode("utf-8", "replace") if isinstance(payload, bytes) else ""
    return Description(title, _END_OF_MESSAGE.split(body, maxsplit=1)[0].strip(), "commit")
