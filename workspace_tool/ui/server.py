"""Serve the live page to this machine only. No request changes anything."""

import contextlib
import errno
import json
import re
import secrets
import socket
from collections.abc import Callable, Iterator
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders, QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from workspace_tool.core.context import Context
from workspace_tool.messages.show import ThreadView, show
from workspace_tool.ui.changes.evidence import Evidence, read_evidence, read_text
from workspace_tool.ui.changes.read import Entry
from workspace_tool.ui.feed import Feed, Snapshot
from workspace_tool.ui.long_text import TextPage, log_page
from workspace_tool.ui.page.actions import at_root
from workspace_tool.ui.page.build import render_page, security_policy, to_json
from workspace_tool.ui.page.data import page_tree
from wsctl_graph.model import Infer
from wsctl_manifests.base.errors import NotFound, TryAgain, WsctlError

ADDRESS = "127.0.0.1"
MAX_HEADER_BYTES = 2**16
# Any port, so that the page can be forwarded. Another name may be a site that rebinds its DNS.
_LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]+)?", re.IGNORECASE)
_JSON = "application/json"
_REFUSAL = "This link is old or incomplete. Use the address that `wsctl ui` printed last.\n"


class PageServer:
    """A server that is listening, and answers once `run` is called."""

    def __init__(self, listener: socket.socket, feed: Feed) -> None:
        self._listener, self._feed = listener, feed
        self._token = secrets.token_urlsafe(24)
        self.url = f"http://{ADDRESS}:{listener.getsockname()[1]}/?token={self._token}"

    def run(self) -> None:
        """Answer requests until the process is interrupted."""
        routes = [
            Route("/", self._page),
            Route("/data", self._data),
            Route("/thread", _endpoint(self._thread)),
            Route("/run-log", _endpoint(self._run_log)),
            Route("/evidence", _endpoint(self._evidence)),
            Route("/text", _endpoint(self._text)),
        ]
        config = uvicorn.Config(
            _guard(Starlette(routes=routes), self._token),
            lifespan="off",
            ws="none",
            http="h11",  # The other parser has no limit on headers.
            h11_max_incomplete_event_size=MAX_HEADER_BYTES,
            log_level="error",
            access_log=False,  # Each address has the token.
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=1,
        )
        self._feed.start()
        try:
            uvicorn.Server(config).run([self._listener])
        finally:
            self._feed.stop()

    async def _page(self, _: Request) -> Response:
        return HTMLResponse(render_page(_encode(self._feed.snapshot), live=True))

    async def _data(self, request: Request) -> Response:
        snapshot = self._feed.snapshot
        if request.query_params.get("version") == str(snapshot.version):
            return Response(status_code=204)
        return Response(_encode(snapshot), media_type=_JSON)

    def _thread(self, query: QueryParams) -> ThreadView:
        return show(self._feed.tree, query.get("id", ""), peek=True)

    def _run_log(self, query: QueryParams) -> TextPage:
        """Only a log that the page lists is read. The request's text is never used as a path."""
        for shown in self._feed.work.runs:
            if shown.run.log and shown.run.log == query.get("id"):
                return log_page(Path(self._feed.tree.root, shown.run.log), _page_number(query))
        raise NotFound("id-unknown", "This run is no longer listed.", "")

    def _evidence(self, query: QueryParams) -> Evidence:
        return read_evidence(self._change(query), query.get("repo", ""))

    def _text(self, query: QueryParams) -> TextPage:
        repo, kind = query.get("repo", ""), query.get("kind", "")
        return read_text(self._change(query), repo, kind, _page_number(query))

    def _change(self, query: QueryParams) -> Entry:
        for entry in self._feed.change_feed.changes.entries:
            if entry.shown.id == query.get("change"):
                return entry
        raise NotFound("id-unknown", "This change is no longer listed.", "")


def _endpoint(read: Callable[[QueryParams], object]) -> Callable[[Request], Response]:
    """Return an endpoint that answers with a result, or with its error, as JSON."""

    def respond(request: Request) -> Response:
        try:
            result = read(request.query_params)
        except WsctlError as error:
            result = error.as_json()
        return Response(to_json(result), media_type=_JSON)

    return respond


def _page_number(query: QueryParams) -> int | None:
    given = query.get("page", "")
    return int(given) if re.fullmatch("[0-9]{1,9}", given) else None


@contextlib.contextmanager
def open_server(context: Context, port: int = 0, *, infer: Infer = None) -> Iterator[PageServer]:
    """Listen on a port, or on any free one, and read the tree."""
    tree = page_tree(context, infer)
    with _listen(port) as listener, at_root(tree):
        yield PageServer(listener, Feed(context, infer))


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((ADDRESS, port))
    except OSError as failure:
        is_busy = failure.errno == errno.EADDRINUSE
        cause = "another program is using it" if is_busy else "this user may not open it"
        hint = "Choose another with --port, or leave --port out to get a free one."
        raise TryAgain(
            "port-unavailable", f"Port {port} is not available: {cause}.", hint
        ) from None


def _encode(snapshot: Snapshot) -> str:
    error = json.dumps(snapshot.error)
    return f'{{"version":{snapshot.version},"error":{error},"data":{snapshot.data}}}'


def _guard(app: ASGIApp, token: str) -> ASGIApp:
    """Refuse a request without the token or a local Host, and add the security headers."""
    headers = {
        "Content-Security-Policy": f"{security_policy(live=True)}; frame-ancestors 'none'",
        "Cache-Control": "no-store",
        "Cross-Origin-Resource-Policy": "same-origin",
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
    }

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(headers)
            await send(message)

        request = Request(scope)
        given = request.query_params.get("token", "")
        is_local = _LOCAL_HOST.fullmatch(request.headers.get("host", ""))
        is_allowed = is_local and secrets.compare_digest(given.encode(), token.encode())
        answer = app if is_allowed else PlainTextResponse(_REFUSAL, status_code=403)
        await answer(scope, receive, send_with_headers)

    return guarded
