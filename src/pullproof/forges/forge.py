"""What every forge can do, and the rules that hold on all of them."""

import re
from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import cached_property
from typing import ClassVar, Self, TypeVar
from urllib.parse import quote

from pullproof.forges import errors
from pullproof.forges.anchors import Anchor, anchor
from pullproof.forges.http import Http, RetryPolicy
from pullproof.forges.site import Site
from pullproof.model.change import Change
from pullproof.model.pull import (
    ChangedFile,
    Comment,
    Issue,
    NewReview,
    Permission,
    Pull,
    PullFiles,
    PullState,
    Review,
    Run,
    RunState,
    Thread,
)
from pullproof.toolfiles.fences import without_fences

T = TypeVar("T")
Item = TypeVar("Item")
Written = TypeVar("Written", Comment, Review)
StateOrError = PullState | errors.ForgeError

ATTEMPTS = 3  # to read a pull request whose head keeps moving
WORKERS = 8
_MOST_ISSUES = 100

_NOT_PROSE = re.compile(r"<!--.*?(?:-->|\Z)|`++[^`\n]*`+", re.DOTALL)
_CLOSES = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d{1,9})\b", re.IGNORECASE)


def closed_issues(body: str) -> list[int]:
    """The issues of its own repository that a description says it closes."""
    numbers = _CLOSES.findall(_NOT_PROSE.sub(" ", without_fences(body)))
    return list(dict.fromkeys(map(int, numbers)))


class Forge(ABC):
    """One repository on one forge. Every list is whole, or the call raises `ForgeError`."""

    max_body: ClassVar[int]  # characters in a comment or a review
    can_resolve_threads: ClassVar[bool] = True
    _pull_refs: ClassVar[str] = "refs/pull"
    _file_page: ClassVar[str]  # between a repository's address and the commit

    def __init__(self, site: Site, repository: str, retry: RetryPolicy | None = None) -> None:
        self.site = site
        self.repository = repository
        self.retry = retry or RetryPolicy()
        self._http = Http(site, self._api_root(), self._headers(), self.retry)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    @abstractmethod
    def _api_root(self) -> str: ...

    @abstractmethod
    def _headers(self) -> Mapping[str, str]: ...

    # Addresses

    def head_ref(self, number: int) -> str:
        """The ref of this repository that holds a pull request's head, a fork's too."""
        return f"{self._pull_refs}/{number}/head"

    def file_url(self, commit: str, path: str, line: int | None = None) -> str:
        page = f"{self.site.url}/{self.repository}/{self._file_page}/{commit}/{quote(path)}"
        return f"{page}#L{line}" if line else page

    def suggestion_fence(self, lines: int) -> str | None:
        """The info string of a block that replaces `lines` anchored lines, if there is one."""
        return None

    def clone_url(self, pull: Pull) -> str:
        return f"{self.site.url}/{pull.repository}.git"

    def git_authorization(self) -> str | None:
        """The value of the `Authorization` header with which git may fetch."""
        if not self.site.token:
            return None
        return "Basic " + b64encode(f"x-access-token:{self.site.token}".encode()).decode()

    # Accounts

    @cached_property
    def login(self) -> str:
        """Who the token belongs to, spelled as in the `author` of what it writes."""
        self._require_token("knowing who you are")
        return self._login()

    @abstractmethod
    def _login(self) -> str: ...

    @abstractmethod
    def permission(self, login: str) -> Permission: ...

    def may_write(self, login: str) -> bool:
        """Raises `Forbidden` if the token may not ask."""
        try:
            return self.permission(login) in ("write", "admin")
        except errors.NotFound:
            return False

    def _require_token(self, purpose: str) -> None:
        if not self.site.token:
            raise errors.TokenMissing(
                f"{purpose} on {self.site.host} needs a token: {self.site.token_advice}"
            )

    # Pull requests

    @abstractmethod
    def pull(self, number: int) -> Pull: ...

    @abstractmethod
    def open_pulls(self) -> list[Pull]: ...

    def pulls_from(self, repository: str, branch: str) -> list[Pull]:
        """The open pull requests whose head is `branch` of `repository`, this one or a fork."""
        wanted = (repository.casefold(), branch)
        return [
            pull
            for pull in self.open_pulls()
            if ((pull.head_repository or "").casefold(), pull.head_branch) == wanted
        ]

    @abstractmethod
    def retargeted_at(self, number: int) -> datetime | None:
        """When the pull request was last given another base branch, if ever."""

    def pull_files(self, number: int) -> PullFiles:
        """The description, the head and the changed paths, all of one moment."""
        pull = self.pull(number)
        for _ in range(ATTEMPTS):
            files, gap = self._files_so_far(number)
            before, pull = pull, self.pull(number)
            if (pull.head, pull.base_branch) != (before.head, before.base_branch):
                continue
            if gap is None and pull.changed_files is None:
                gap = f"{self.site.host} lists {len(files)} changed files, and there may be more"
            elif gap is None and len(files) < (pull.changed_files or 0):
                gap = f"{self.site.host} lists {len(files)} of {pull.changed_files} changed files"
            return PullFiles(pull, tuple(files), gap)
        raise head_keeps_moving(pull)

    def _files_so_far(self, number: int) -> tuple[list[ChangedFile], str | None]:
        files: list[ChangedFile] = []
        try:
            for file in self._files(number):
                files.append(file)
        except errors.ForgeError as error:
            if not files:
                raise
            return files, f"only {len(files)} changed files could be listed: {error}"
        return files, None

    @abstractmethod
    def _files(self, number: int) -> Iterator[ChangedFile]: ...

    def linked_issues(self, pull: Pull) -> list[Issue]:
        """The issues that the forge links, and those of this repository that the body closes."""
        issues = {issue.url: issue for issue in self._linked_issues(pull.number)}
        closed = closed_issues(pull.body)
        if len(closed) > _MOST_ISSUES:  # each costs a request, and a stranger may write the body
            raise errors.ForgeError(f"the description closes over {_MOST_ISSUES} issues")
        for number in closed:
            if any(url.endswith(f"/{pull.repository}/issues/{number}") for url in issues):
                continue
            try:
                issue = self._issue(number)
            except (errors.NotFound, errors.TokenMissing):
                continue
            issues.setdefault(issue.url, issue)
        return list(issues.values())

    def _linked_issues(self, number: int) -> Iterable[Issue]:
        return ()

    @abstractmethod
    def _issue(self, number: int) -> Issue: ...

    @abstractmethod
    def default_files(self, paths: Sequence[str]) -> dict[str, bytes]:
        """Those of `paths` that the default branch has, in order."""

    def _raw_files(self, paths: Sequence[str], address: Callable[[str], str]) -> dict[str, bytes]:
        found = {}
        for path in paths:
            try:
                found[path] = self._http.request("GET", address(path)).content
            except errors.ForgeError as error:
                if error.status != 404:
                    raise
        return found

    # Readiness

    def pull_states(self, pulls: Sequence[Pull]) -> list[StateOrError]:
        """For each pull request, its state at one head, or why it could not be read."""
        results = dict(enumerate(self._pull_states(pulls)))
        for _ in range(ATTEMPTS - 1):
            moved = [i for i, found in results.items() if isinstance(found, errors.HeadMoved)]
            for index in moved:
                results[index] = self._read_afresh(pulls[index].number)
        for pause in self.retry.pauses:
            unsettled = {
                index: found.pull
                for index, found in results.items()
                if isinstance(found, PullState) and self._is_unsettled(found)
            }
            if not unsettled:
                break
            self.retry.sleep(pause)
            for index, found in zip(
                unsettled, self._pull_states([*unsettled.values()]), strict=True
            ):
                moved_since = isinstance(found, errors.HeadMoved)
                results[index] = self._read_afresh(pulls[index].number) if moved_since else found
        return list(results.values())

    def _is_unsettled(self, pull_state: PullState) -> bool:
        """Whether to ask again because the forge may still be looking for conflicts."""
        pull = pull_state.pull
        return pull_state.mergeable is None and pull.state == "open" and not pull.draft

    def _read_afresh(self, number: int) -> StateOrError:
        try:
            return self._pull_states([self.pull(number)])[0]
        except errors.ForgeError as error:
            return error

    @abstractmethod
    def _pull_states(self, pulls: Sequence[Pull]) -> list[StateOrError]:
        """One result each; `HeadMoved` for a pull request that is no longer at its `head`."""

    @abstractmethod
    def runs(self, commit: str) -> list[Run]:
        """The latest run of each check and status on a commit."""

    def visible_runs(self, pull: Pull) -> list[Run]:
        """Every commit status that bears on the merge, and the checks that the token may read."""
        return self.runs(pull.head)

    def set_pull_status(self, pull: Pull, name: str, state: RunState, description: str) -> None:
        """Sets a status where it bears on the merge, and `visible_runs` finds it."""
        self.set_status(pull.head, name, state, description, pull.url)

    @abstractmethod
    def set_status(
        self, commit: str, name: str, state: RunState, description: str, url: str | None = None
    ) -> None: ...

    # Comments

    @abstractmethod
    def comments(self, number: int) -> list[Comment]:
        """The conversation, oldest first, without reviews and inline comments."""

    def create_comment(self, number: int, body: str) -> Comment:
        self._check_length(body)
        try:
            return self._create_comment(number, body)
        except errors.WriteUncertain as doubt:
            return self._landed(doubt, lambda: self._own(self.comments(number), body))

    def update_comment(self, number: int, comment: str, body: str) -> Comment:
        self._check_length(body)
        return self._update_comment(number, comment, body)

    @abstractmethod
    def _create_comment(self, number: int, body: str) -> Comment: ...

    @abstractmethod
    def _update_comment(self, number: int, comment: str, body: str) -> Comment: ...

    # Reviews

    @abstractmethod
    def reviews(self, number: int) -> list[Review]:
        """Oldest first. A draft is listed only to the account that is writing it."""

    def create_review(self, number: int, review: NewReview, change: Change) -> Review:
        """Writes a review of `review.commit`, whose diff is `change`.

        Raises `AnchorRejected`, `PendingReview`, `VerdictRefused`, `ReadOnly` or `BodyTooLong`
        with nothing posted. `HeadMoved` means the same, on a forge that takes only the head.
        """
        self._check_length(review.body, *(comment.body for comment in review.comments))
        anchors = []
        for comment in review.comments:
            if (place := anchor(comment, change)) is None:
                raise errors.AnchorRejected(f"{comment.path}:{comment.line} is outside the diff")
            anchors.append(place)
        earlier = self.reviews(number)
        # Some forges would publish an existing draft along with the new review.
        if any(r.state == "pending" and r.author and r.author.is_(self.login) for r in earlier):
            raise pending_review(number)
        try:
            return self._create_review(number, review, anchors)
        except errors.WriteUncertain as doubt:
            known = {r.id for r in earlier}

            def new_reviews() -> list[Review]:
                return [r for r in self.reviews(number) if r.id not in known]

            return self._landed(doubt, lambda: self._own(new_reviews(), review.body))
        except errors.ForgeError as error:
            # Forges have many words for a bad anchor, and the rest of the review may be fine.
            if error.status == 422 and anchors:
                message = f"{self.site.kind} refused an inline comment ({error.said})"
                raise errors.AnchorRejected(message) from error
            raise

    @abstractmethod
    def _create_review(
        self, number: int, review: NewReview, anchors: Sequence[Anchor]
    ) -> Review: ...

    @abstractmethod
    def withdraw_review(self, number: int, duplicate: Review, kept: Review) -> None:
        """Removes or marks our review `duplicate`, which repeats `kept`. Replies to it are kept."""

    @abstractmethod
    def threads(self, number: int) -> list[Thread]:
        """Every thread that all can see, resolved and outdated ones too."""

    def resolve_thread(self, number: int, thread: str) -> None:
        raise errors.ForgeError(f"{self.site.kind} has no API to resolve a thread: use its page")

    def _check_length(self, *bodies: str) -> None:
        if (longest := max(map(len, bodies))) > self.max_body:
            raise errors.BodyTooLong(
                f"a text of {longest} characters is over the limit of {self.max_body}: shorten it"
            )

    def _as_sent(self, body: str) -> str:
        """`body` with whatever this forge would take for a command made harmless."""
        return body

    def _own(self, written: Sequence[Written], body: str) -> list[Written]:
        sent = self._as_sent(body).strip()
        return [
            item
            for item in written
            if item.author and item.author.is_(self.login) and item.body.strip() == sent
        ]

    def _landed(self, doubt: errors.WriteUncertain, look: Callable[[], list[T]]) -> T:
        """What an unanswered write made, if it shows in time."""
        for pause in self.retry.pauses:
            self.retry.sleep(pause)
            try:
                if found := look():
                    return found[-1]
            except errors.ForgeError:
                break
        raise doubt


def read_each(read: Callable[[Pull], PullState], pulls: Sequence[Pull]) -> list[StateOrError]:
    """Reads several pull requests at a time; a failure stays with the one that caused it."""

    def guarded(pull: Pull) -> StateOrError:
        try:
            return read(pull)
        except errors.ForgeError as error:
            return error

    return in_parallel(guarded, pulls)


def in_parallel(work: Callable[[Item], T], items: Sequence[Item]) -> list[T]:
    pool = ThreadPoolExecutor(WORKERS)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for the queue


def head_keeps_moving(pull: Pull) -> errors.HeadMoved:
    return errors.HeadMoved(
        f"the head of {pull.url} moved while it was being read: run again when the pushes stop"
    )


def pending_review(number: int) -> errors.PendingReview:
    return errors.PendingReview(
        f"this account has an unsent review on #{number}, which was left as it is: "
        "submit or discard it, then run again"
    )


def own_pull(number: int) -> errors.OwnPull:
    return errors.OwnPull(
        f"this account wrote #{number}, so it cannot approve it or ask for changes: "
        "comment instead, or use another account"
    )
