import base64
import hmac
import json
import time

import pytest
from support.forges.gitea import wait_for
from support.forges.server import Response, Server

from pullproof.forges.webhooks import Delivery, read_delivery
from pullproof.model.errors import Error


def refused(*arguments):
    with pytest.raises(Error) as caught:
        read_delivery(*arguments)
    return caught.value.code == "BAD_SIGNATURE"


def test_a_real_delivery_from_gitea(gitea):
    receiver = Server(lambda request: Response(204))
    gitea.add_webhook(receiver.url, "open sesame", ["pull_request_only"])
    number = gitea.open_pull({"a.py": "1\n"})
    sent = wait_for(lambda: receiver.requests, "a delivery")[0]
    receiver.close()
    headers = dict(sent.headers)
    assert read_delivery("Gitea", headers, sent.body, "open sesame") == Delivery(
        gitea.repository, number
    )
    assert refused("Gitea", headers, sent.body + b" ", "open sesame")
    assert refused("Gitea", headers, sent.body, "another")


def test_github_signs_the_body():
    body = json.dumps(
        {"repository": {"full_name": "a/b"}, "merge_group": {"head_sha": "c"}}
    ).encode()
    headers = {"X-Hub-Signature-256": "sha256=" + hmac.digest(b"s", body, "sha256").hex()}
    assert read_delivery("GitHub", headers, body, "s") == Delivery("a/b", None, "c")
    assert refused("GitHub", {}, body, "s")
    assert refused("GitHub", {"X-Hub-Signature-256": "é"}, body, "s")


def test_gitlab_sends_the_secret_or_a_dated_signature():
    event = {"object_kind": "merge_request", "object_attributes": {"iid": 3}}
    body = json.dumps(event | {"project": {"path_with_namespace": "a/b/c"}}).encode()
    assert read_delivery("GitLab", {"X-Gitlab-Token": "s"}, body, "s") == Delivery("a/b/c", 3)
    assert read_delivery("GitLab", {"X-Gitlab-Token": "s"}, b"{", "s") == Delivery()
    assert refused("GitLab", {"X-Gitlab-Token": ""}, body, "")

    def signed(moment):
        digest = hmac.digest(b"key", f"7.{moment}.".encode() + body, "sha256")
        signature = f"v1,old v1,{base64.b64encode(digest).decode()}"
        return {"webhook-id": "7", "webhook-timestamp": str(moment), "webhook-signature": signature}

    secret, now = "whsec_" + base64.b64encode(b"key").decode(), int(time.time())
    assert read_delivery("GitLab", signed(now), body, secret).number == 3
    assert refused("GitLab", signed(now - 600), body, secret)
