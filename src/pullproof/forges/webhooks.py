"""A webhook only says "look again": its signature is checked, and its subject noted."""

import binascii
import hmac
import re
import time
from base64 import b64decode, b64encode
from collections.abc import Mapping

import msgspec
from msgspec import Struct

from pullproof.forges.sites import GITLAB
from pullproof.model.errors import Error

_MAX_AGE = 300


class Delivery(Struct, frozen=True):
    """What an event is about, so far as it says. `commit` is the head of a merge-queue group."""

    repository: str | None = None
    number: int | None = None
    commit: str | None = None


class _Part(Struct):
    full_name: str | None = None
    path_with_namespace: str | None = None
    number: int | None = None
    iid: int | None = None
    head_sha: str | None = None
    head_ref: str = ""


class _Payload(Struct):
    object_kind: str = ""
    repository: _Part | None = None
    project: _Part | None = None
    pull_request: _Part | None = None
    merge_request: _Part | None = None
    object_attributes: _Part | None = None
    merge_group: _Part | None = None


def read_delivery(kind: str, headers: Mapping[str, str], body: bytes, secret: str) -> Delivery:
    """Raises `Error` unless a forge of this `kind` sent `body` under `secret`.

    The headers cannot tell the kind: Gitea sends GitHub's too.
    """
    lowered = {name.lower(): value for name, value in headers.items()}
    check = _has_gitlab_proof if kind == GITLAB else _has_hub_signature
    if not (secret and check(lowered, body, secret)):
        raise Error("BAD_SIGNATURE", "a webhook's signature is wrong: give both ends one secret")
    try:
        payload = msgspec.json.decode(body, type=_Payload)
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError):
        return Delivery()
    none = _Part()
    is_request = payload.object_kind == "merge_request"
    request = payload.object_attributes if is_request else payload.merge_request
    return Delivery(
        (payload.project or none).path_with_namespace or (payload.repository or none).full_name,
        (payload.pull_request or none).number
        or (request or none).iid
        or queued_number((payload.merge_group or none).head_ref),
        (payload.merge_group or none).head_sha,
    )


def queued_number(ref: str) -> int | None:
    """The pull request that a merge queue's branch was made for."""
    match = re.search(r"/pr-(\d{1,9})-\w+$", ref)
    return int(match[1]) if match else None


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode("utf-8", "replace"), expected.encode())


def _has_hub_signature(headers: Mapping[str, str], body: bytes, secret: str) -> bool:
    digest = hmac.digest(secret.encode(), body, "sha256").hex()
    return _same(headers.get("x-hub-signature-256", ""), f"sha256={digest}")


def _has_gitlab_proof(headers: Mapping[str, str], body: bytes, secret: str) -> bool:
    if not (secret.startswith("whsec_") and "webhook-signature" in headers):
        return _same(headers.get("x-gitlab-token", ""), secret)
    sent_at = headers.get("webhook-timestamp", "")
    if not (
        sent_at.isdecimal() and len(sent_at) < 12 and abs(time.time() - int(sent_at)) < _MAX_AGE
    ):
        return False
    try:
        key = b64decode(secret.removeprefix("whsec_"))
    except (binascii.Error, ValueError):
        return False
    signed = f"{headers.get('webhook-id', '')}.{sent_at}.".encode("utf-8", "replace") + body
    expected = "v1," + b64encode(hmac.digest(key, signed, "sha256")).decode()
    return any(_same(given, expected) for given in headers["webhook-signature"].split())
