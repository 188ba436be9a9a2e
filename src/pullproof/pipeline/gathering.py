"""Reads everything that the checks may look at, once."""

from msgspec.structs import replace

from pullproof.git import changes, revisions
from pullproof.git.blobs import Blobs
from pullproof.git.history import GitHistory
from pullproof.git.repository import Repository
from pullproof.git.snapshots import commit_tree
from pullproof.model.errors import Error
from pullproof.model.history import History
from pullproof.model.subject import Description, Subject
from pullproof.pipeline.request import Request


def gather(request: Request) -> Subject:
    request.validate()
    subject = _from_pull(request) if request.pull is not None else _from_repository(request)
    return replace(subject, description=_description(request, subject))


def commit_range(repository: Repository, base: str, head: str) -> Subject:
    """What the commit `head` changed since it forked from the commit `base`. No description."""
    fork = revisions.merge_base(repository, base, head)
    blobs = Blobs(repository)
    return Subject(
        change=changes.between(repository, blobs, fork, head),
        base=commit_tree(repository, fork, blobs),
        head=commit_tree(repository, head, blobs),
        base_commit=fork,
        head_commit=head,
        history=GitHistory(repository, blobs, fork, head),
    )


def _from_pull(request: Request) -> Subject:
    raise Error("INVALID_REQUEST", "no forge is supported; pass --base and --head")


def _from_repository(request: Request) -> Subject:
    repository = Repository.discover(request.root, request.environ)
    base = revisions.resolve(repository, request.base or "HEAD", "--base")
    return commit_range(
        repository, base, revisions.resolve(repository, request.head or "HEAD", "--head")
    )


def _description(request: Request, subject: Subject) -> Description | None:
    own = subject.description
    if request.title is None and request.body is None:
        if own or not subject.history:
            return own
        return _from_commits(subject.history, subject.head_commit)
    kept = own if own and own.origin == "pull" else Description("", "", "given")
    title = kept.title if request.title is None else request.title
    return Description(title, kept.body if request.body is None else request.body, "given")


def _from_commits(history: History, head: str | None) -> Description | None:
    """One message speaks for the change only if nothing came after it."""
    commits = [commit for commit in history.commits() if len(commit.parents) < 2]
    if not commits:
        return None
    if len(commits) == 1:
        only = commits[0]
        return Description(only.title, only.body, "commit" if only.id == head else "commits")
    messages = (f"{commit.title}\n\n{commit.body}".strip() for commit in commits)
    return Description("", "\n\n".join(messages), "commits")
