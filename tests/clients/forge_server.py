"""Stand-ins for the REST APIs of GitHub and GitLab on loopback, which record what they are asked.

GitHub's replies are filled out from its published schema. GitLab's follow its API documentation.
"""

from __future__ import annotations

import itertools
import json
import re
import threading
import time
import unittest
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from sandbox import TOOLS

PROJECT = "acme/shop"
GITHUB_SCHEMA = "github-schema/node_modules/@octokit/openapi/generated/api.github.com.json"

# Gives ids, and times a minute apart, so that what is made later has changed later.
tick = itertools.count(1_700_000_000, 60).__next__


@dataclass
class Comment:
    path: str
    line: int
    text: str
    author: str = "grace"
    answers: Comment | None = None
    first_line: int | None = None
    id: int = field(default_factory=tick)


@dataclass
class Issue:
    number: int
    title: str
    updated: int = field(default_factory=tick)


@dataclass
class Pull:
    number: int
    title: str
    body: str | None = None
    state: str = "closed"  # Or "merged" or "open".
    author: str = "ada"
    landed_as: str | None = None
    head: str = "5" * 40
    commits: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)  # As they are at `head`.
    comments: list[Comment] = field(default_factory=list)
    closes: list[Issue] = field(default_factory=list)
    updated: int = field(default_factory=tick)

    def add(self, comment: Comment) -> Comment:
        self.comments.append(comment)
        self.updated = tick()
        return comment


@dataclass
class Reply:
    status: int
    body: Any = b""  # Sent as JSON, unless it is bytes.
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Request:
    path: str
    query: dict[str, str]
    authorization: str | None
    reply: Reply | None = None

    @property
    def page(self) -> int:
        return int(self.query.get("page", 1))


def stamp(seconds: int, precision: str = "seconds") -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec=precision).replace("+00:00", "Z")


class Server:
    """Where `interfere` gives a reply, that takes the place of the forge's own."""

    def __init__(self, case: unittest.TestCase) -> None:
        self.pulls: list[Pull] = []
        self.requests: list[Request] = []
        self.interfere: Callable[[Request], Reply | None] = lambda _: None
        self.largest_page = 100
        forge = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                url = urlsplit(self.path)
                request = Request(url.path, dict(parse_qsl(url.query)), self.headers["Authorization"])
                forge.requests.append(request)
                reply = request.reply = forge.interfere(request) or forge.answer(request)
                body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
                self.send_response(reply.status)
                for name, value in (reply.headers | {"Content-Length": str(len(body))}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_: object) -> None:
                pass

        server = HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        case.addCleanup(server.server_close)
        case.addCleanup(server.shutdown)
        self.host = f"127.0.0.1:{server.server_port}"
        self.url = self.links_to = f"http://{self.host}"

    def answer(self, request: Request) -> Reply:
        return Reply(404, {"message": "Not Found"})

    def fail_with(self, *replies: Reply) -> None:
        """The next requests get these, one each."""
        waiting = iter(replies)
        self.interfere = lambda _: next(waiting, None)

    def latest_first(self) -> list[Pull]:
        return sorted(self.pulls, key=lambda pull: -pull.updated)

    def page_of(self, request: Request, items: list[Any], default_size: int) -> Reply:
        size = min(int(request.query.get("per_page", default_size)), self.largest_page)
        page, last = request.page, -(-len(items) // size)
        links = [
            f'<{self.links_to}{request.path}?{urlencode(request.query | {"page": number})}>; rel="{name}"'
            for name, number in {"next": page + 1, "last": last}.items()
        ]
        headers = {"Link": ", ".join(links)} if page < last else {}
        return Reply(200, items[(page - 1) * size : page * size], headers)


@cache
def github_schemas() -> dict[str, Any]:
    return json.loads((TOOLS / GITHUB_SCHEMA).read_bytes())["components"]["schemas"]


def filled(schema: dict[str, Any], given: Any = None) -> Any:
    """`given`, with the least that the schema requires besides."""
    if "$ref" in schema:
        return filled(github_schemas()[schema["$ref"].rpartition("/")[2]], given)
    if given is None and schema.get("nullable"):
        return None
    if "properties" in schema:
        fields = dict.fromkeys(schema.get("required", [])) | (given or {})
        return {name: filled(schema["properties"][name], value) for name, value in fields.items()}
    if given is not None:
        return given
    if "enum" in schema:
        return schema["enum"][0]
    text = stamp(0) if schema.get("format") == "date-time" else "https://example.com/"
    return {"string": text, "integer": 1, "boolean": False, "array": []}[schema["type"]]


class GitHub(Server):
    kind = "github"
    pulls_path = f"/api/v3/repos/{PROJECT}/pulls"

    def answer(self, request: Request) -> Reply:
        query = request.query
        lists = {
            self.pulls_path: ("pull-request-simple", map(self._pull, self.pulls)),
            f"{self.pulls_path}/comments": (
                "pull-request-review-comment",
                (self._comment(pull, comment) for pull in self.pulls for comment in pull.comments),
            ),
            f"/api/v3/repos/{PROJECT}/issues": ("issue", self._issues()),
        }
        if request.path not in lists:
            return super().answer(request)
        schema, items = lists[request.path]
        state = query.get("state", "open")
        items = [item for item in items if state in ("all", item.get("state", state))]
        if (query.get("sort"), query.get("direction")) == ("updated", "desc"):
            items.sort(key=lambda item: item["updated_at"], reverse=True)
        reply = self.page_of(request, items, 30)
        reply.body = [filled(github_schemas()[schema], item) for item in reply.body]
        return reply

    def spent_limit(self) -> Reply:
        headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 3000)}
        return Reply(403, {"message": "API rate limit exceeded"}, headers)

    def _user(self, name: str) -> dict[str, Any]:
        return {"login": name, "type": "Bot" if name.endswith("[bot]") else "User"}

    def _shared_with_issue(self, pull: Pull) -> dict[str, Any]:
        return {
            "number": pull.number,
            "title": pull.title,
            "body": pull.body,
            "state": "open" if pull.state == "open" else "closed",
            "user": self._user(pull.author),
            "html_url": f"{self.url}/{PROJECT}/pull/{pull.number}",
            "updated_at": stamp(pull.updated),
            "closed_at": None if pull.state == "open" else stamp(pull.updated),
        }

    def _pull(self, pull: Pull) -> dict[str, Any]:
        return self._shared_with_issue(pull) | {
            "merged_at": stamp(pull.updated) if pull.state == "merged" else None,
            "merge_commit_sha": pull.landed_as,
            "head": {"sha": pull.head},
        }

    def _issues(self) -> list[dict[str, Any]]:
        issues = [
            {
                "number": issue.number,
                "title": issue.title,
                "state": "closed",
                "html_url": f"{self.url}/{PROJECT}/issues/{issue.number}",
                "updated_at": stamp(issue.updated),
            }
            for pull in self.pulls
            for issue in pull.closes
        ]
        return issues + [self._shared_with_issue(pull) | {"pull_request": {}} for pull in self.pulls]

    def _comment(self, pull: Pull, comment: Comment) -> dict[str, Any]:
        lines = pull.files[comment.path].splitlines()[: comment.line]
        return {
            "id": comment.id,
            "body": comment.text,
            "user": self._user(comment.author),
            "path": comment.path,
            "diff_hunk": "\n+".join([f"@@ -0,0 +1,{len(lines)} @@", *lines]),
            "original_line": comment.line,
            "original_start_line": comment.first_line,
            "updated_at": stamp(comment.id),
            "html_url": f"{self.url}/{PROJECT}/pull/{pull.number}#discussion_r{comment.id}",
            "pull_request_url": f"{self.url}{self.pulls_path}/{pull.number}",
        } | ({"in_reply_to_id": comment.answers.id} if comment.answers else {})


class GitLab(Server):
    """It refuses a parameter or a value that is not in GitLab's documentation."""

    kind = "gitlab"
    project = PROJECT
    gives_links = True

    @property
    def project_path(self) -> str:
        return f"/api/v4/projects/{self.project.replace('/', '%2F')}"

    @property
    def pulls_path(self) -> str:
        return f"{self.project_path}/merge_requests"

    def answer(self, request: Request) -> Reply:
        paging = {"page": r"[1-9]\d*", "per_page": r"[1-9]\d?|100"}
        listing = {
            "state": "all|opened|closed|locked|merged",
            "order_by": "created_at|updated_at",
            "sort": "asc|desc",
        }
        routes = [
            ("merge_requests", paging | listing, self._merge_requests),
            (r"merge_requests/(\d+)/(discussions|closes_issues|commits)", paging, self._part),
            ("repository/files/([^/]+)/raw", {"ref": ".+"}, self._file),
        ]
        for route, allowed, answer in routes:
            if match := re.fullmatch(f"{self.project_path}/{route}", request.path):
                for name, value in request.query.items():
                    if name not in allowed or not re.fullmatch(allowed[name], value):
                        return Reply(400, {"error": f"{name} does not have a valid value"})
                return answer(request, *match.groups())
        return super().answer(request)

    def spent_limit(self) -> Reply:
        reset = str(int(time.time()) + 3000)
        headers = {"RateLimit-Remaining": "0", "RateLimit-Reset": reset, "Retry-After": "3000"}
        return Reply(429, b"Retry later\n", headers)

    def _paged(self, request: Request, items: list[Any]) -> Reply:
        reply = self.page_of(request, items, 20)
        numbers = {
            "X-Page": str(request.page),
            "X-Next-Page": str(request.page + 1) if reply.headers else "",
            "X-Total": str(len(items)),
        }
        return Reply(200, reply.body, numbers | (reply.headers if self.gives_links else {}))

    def _merge_requests(self, request: Request) -> Reply:
        is_by_change = request.query.get("order_by") == "updated_at" and request.query.get("sort") != "asc"
        items = [
            {
                "id": 9000 + pull.number,
                "iid": pull.number,
                "title": pull.title,
                "description": pull.body,
                "state": "opened" if pull.state == "open" else pull.state,
                "author": {"username": pull.author},
                "web_url": f"{self.url}/{self.project}/-/merge_requests/{pull.number}",
                "updated_at": stamp(pull.updated, "milliseconds"),
                "merged_at": stamp(pull.updated, "milliseconds") if pull.state == "merged" else None,
                "closed_at": stamp(pull.updated, "milliseconds") if pull.state == "closed" else None,
                "sha": pull.head,
                "merge_commit_sha": None,
                "squash_commit_sha": pull.landed_as,
            }
            for pull in (self.latest_first() if is_by_change else self.pulls)
        ]
        state = request.query.get("state", "all")
        return self._paged(request, [item for item in items if state in ("all", item["state"])])

    def _part(self, request: Request, number: str, part: str) -> Reply:
        (pull,) = (pull for pull in self.pulls if pull.number == int(number))
        issues = f"{self.url}/{self.project}/-/issues"
        parts = {
            "discussions": [self._discussion(pull, first) for first in pull.comments if not first.answers],
            "closes_issues": [
                {
                    "iid": one.number,
                    "title": one.title,
                    "description": None,
                    "web_url": f"{issues}/{one.number}",
                }
                for one in pull.closes
            ],
            "commits": [{"id": sha} for sha in pull.commits],
        }
        return self._paged(request, parts[part])

    def _discussion(self, pull: Pull, first: Comment) -> dict[str, Any]:
        ends = {"start": {"new_line": first.first_line}, "end": {"new_line": first.line}}
        position = {
            "head_sha": pull.head,
            "position_type": "text",
            "old_path": first.path,
            "new_path": first.path,
            "old_line": None,
            "new_line": first.line,
            "line_range": ends if first.first_line else None,
        }
        notes = [
            {
                "id": comment.id,
                "type": "DiffNote",
                "body": comment.text,
                "author": {"username": comment.author},
                "system": False,
                "position": position,
            }
            for comment in pull.comments
            if first in (comment, comment.answers)
        ]
        return {"id": f"{first.id:040x}", "individual_note": False, "notes": notes}

    def _file(self, request: Request, path: str) -> Reply:
        for pull in self.pulls:
            if pull.head == request.query.get("ref") and unquote(path) in pull.files:
                return Reply(200, pull.files[unquote(path)].encode())
        return Reply(404, {"message": "404 File Not Found"})
