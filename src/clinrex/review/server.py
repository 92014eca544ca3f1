"""The labelling page's server: on loopback only, and for whoever has this run's token."""

import logging
import re
import secrets
import socket
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import msgspec
from flask import Flask, Response, abort, redirect, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from clinrex.curation.session import Session
from clinrex.errors import InputError, fault_report
from clinrex.review.desk import Conflict, Desk, Sent

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_HEADERS = {
    # A model's card brings its own style sheet.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_OLD_ADDRESS = (
    "This address is from an earlier start of clinrex, or is incomplete. Every answer that was confirmed is "
    "saved. To go on, open the address that is in the terminal."
)
_REFUSAL = """<!doctype html><html lang="en"><meta charset="utf-8"><title>clinrex</title>
<body style="max-width: 34em; margin: 15vh auto; font: 17px/1.5 system-ui, sans-serif">
<h1>clinrex</h1><p>{}"""
_CONFLICT = "This item was already saved with another answer, shown here. Change it if it is wrong."


class _Search(msgspec.Struct):
    search: str = ""
    only_skipped: bool = False


class _Unlogged(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: Any) -> None:
        """Say nothing: every path holds the token."""


class Server:
    """Serves the sessions at `address`, one after another, and calls `changed` after each answer.

    `ticket` leads there once. It is what a browser is started with, as other users can read command lines.
    """

    def __init__(self, sessions: Sequence[Session], port: int, changed: Callable[[], None]) -> None:
        token, ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        app = _app(Desk(sessions), token, {ticket}, changed)
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except (OSError, OverflowError):
            raise InputError(
                f"port {port} is in use or not allowed. Leave --port out to get a free one."
            ) from None
        with listener:
            self.http: BaseWSGIServer = make_server(
                "127.0.0.1", port, app, threaded=True, request_handler=_Unlogged, fd=listener.fileno()
            )
            origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.address, self.ticket = f"{origin}/{token}/", f"{origin}/{ticket}/"


def _app(desk: Desk, token: str, tickets: set[str], changed: Callable[[], None]) -> Flask:
    app = Flask(__name__, static_url_path=f"/{token}")
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.config["MAX_CONTENT_LENGTH"] = 1_000_000

    @app.before_request
    def guard() -> Any:
        host = request.headers.get("Host", "")
        origin = request.headers.get("Origin", f"http://{host}" if request.method == "GET" else None)
        if not _LOOPBACK.fullmatch(host) or origin != f"http://{host}":
            abort(403, "This page answers only to itself, at 127.0.0.1.")
        given = request.path.split("/")[1]
        if given in tickets:
            tickets.clear()
            return redirect(f"/{token}/")
        if not secrets.compare_digest(given.encode(), token.encode()):
            abort(403, _OLD_ADDRESS)
        return None

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        if request.path.endswith(".js") and response.status_code == 200:
            response.mimetype = "text/javascript"  # Windows' registry may say text/plain.
        return response

    @app.errorhandler(Exception)
    def explain(error: Exception) -> Any:
        if isinstance(error, HTTPException):
            if "text/html" in request.headers.get("Accept", ""):  # A person, not the page's script.
                return _REFUSAL.format(escape(str(error.description))), error.code
            return {"problem": error.description}, error.code
        if isinstance(error, InputError | msgspec.DecodeError):
            return {"problem": str(error)}, 400
        logging.getLogger("clinrex").error("%s", fault_report(error))
        return {"problem": "Something went wrong in clinrex. See the terminal, then reload this page."}, 500

    @app.get(f"/{token}/")
    def page() -> Response:
        return app.send_static_file("label.html")

    @app.get(f"/{token}/state")
    def state() -> Any:
        with desk.lock:
            return desk.state(request.args.get("item"))

    @app.get(f"/{token}/progress")
    def progress() -> Any:
        with desk.lock:
            return desk.progress()

    @app.get(f"/{token}/note")
    def note() -> Any:
        with desk.lock:
            return desk.note(request.args["item"])

    # Posted, as what is searched for can be patient text, which has no place in an address.
    @app.post(f"/{token}/answers")
    def answers() -> Any:
        asked = msgspec.json.decode(request.get_data(), type=_Search)
        with desk.lock:
            return desk.answers(asked.search, asked.only_skipped)

    @app.post(f"/{token}/answer")
    def answer() -> Any:
        sent = msgspec.json.decode(request.get_data(), type=Sent)
        with desk.lock:
            try:
                desk.save(sent)
            except Conflict:
                return desk.state(sent.item) | {"problem": _CONFLICT}, 409
            changed()
            return desk.state()

    @app.post(f"/{token}/later")
    def later() -> Any:
        with desk.lock:
            desk.pass_over(request.args["item"])
            return desk.state()

    return app
