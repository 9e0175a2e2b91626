"""The web server: one page, one WebSocket for each browser, and the replays of finished games."""

import asyncio
import contextlib
import ipaddress
import socket
from collections.abc import AsyncIterator, Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil
import uvicorn
from starlette.applications import Starlette
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from guesszoo.errors import InputError
from guesszoo.messages import plain, quoted
from guesszoo_cli.games import screen_of
from guesszoo_cli.play.browser.house import House
from guesszoo_cli.play.browser.visitors import MAX_TABLES, Tables, Visitor
from guesszoo_evaluation.pages.page import SHARED_FILES, assemble
from guesszoo_evaluation.pages.replay import page_of

MAX_CONNECTIONS = 1000
_MAX_UNSENT = 256  # messages that a browser may fall behind; it then has to reconnect
_MAX_FRAME_BYTES = 2**16  # a longer message closes the connection unread
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",  # the rest of the policy is in the page
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_HERE = Path(__file__).parent


class Site:
    """`link` is the address that friends are sent. `names` are those under which it answers, beside IP addresses."""

    def __init__(self, house: House, link: str, names: Collection[str]) -> None:
        self._tables, self._link, self._connections = Tables(house), link, 0
        self._names = {name.lower() for name in ("localhost", urlsplit(link).hostname or "", *names)}
        files = [*SHARED_FILES, _HERE / "table.css"]
        for game in house.opponents:
            files += [*page_of(game).files, screen_of(game).controls]
        about = {"games": house.describe_games(), "blind": house.blind, "seconds": house.seconds, "link": link}
        self._page = assemble("guesszoo", [*files, _HERE / "screens.js", _HERE / "table.js"], about, connects=True)
        routes = [
            Route("/", self._show_page),
            Route("/t/{table}", self._show_page),
            Route("/t/{table}/replay", self._show_replay),
            WebSocketRoute("/socket", self._converse),
        ]
        self.app = Starlette(routes=routes, lifespan=_with_threads)

    async def _show_page(self, request: Request) -> Response:
        return self._refusal(request) or HTMLResponse(self._page, headers=_HEADERS)

    async def _show_replay(self, request: Request) -> Response:
        if refusal := self._refusal(request):
            return refusal
        table = self._tables.by_id.get(request.path_params["table"])
        if table is None or table.phase != "over":
            return PlainTextResponse("There is no finished game at this address.", 404, _HEADERS)
        return HTMLResponse(await table.replay(), headers=_HEADERS)

    async def _converse(self, connection: WebSocket) -> None:
        if self._refusal(connection) or self._connections >= MAX_CONNECTIONS:
            await connection.close()
            return
        self._connections += 1
        unsent: asyncio.Queue[dict[str, Any]] = asyncio.Queue()

        def send(message: dict[str, Any]) -> None:
            if unsent.qsize() < _MAX_UNSENT:
                unsent.put_nowait(message)
            else:
                tasks[0].cancel()

        async def speak() -> None:
            with contextlib.suppress(WebSocketDisconnect, RuntimeError):  # the browser has gone
                while True:
                    await connection.send_json(await unsent.get())

        async def listen() -> None:
            while (event := await connection.receive())["type"] == "websocket.receive":
                await visitor.hear(event.get("text"))

        visitor, tasks = Visitor(self._tables, send), list[asyncio.Task[None]]()
        try:
            await connection.accept()
            send({"type": "welcome", "scores": self._tables.house.scores})
            tasks += [asyncio.create_task(speak()), asyncio.create_task(listen())]
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            visitor.stand_up()
            self._connections -= 1

    def _refusal(self, request: HTTPConnection) -> Response | None:
        """Another site can neither call this one from its own page, nor point a name of its own at this address."""
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        name = host[1 : host.find("]")] if host.startswith("[") else host.partition(":")[0]
        if name not in self._names and _as_address(name) is None:
            return PlainTextResponse("This table has another address. Its host can add one with --link.", 403, _HEADERS)
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}", self._link):
            return PlainTextResponse("Other sites cannot use this table.", 403, _HEADERS)
        return None


@contextlib.asynccontextmanager
async def _with_threads(app: Starlette) -> AsyncIterator[None]:
    """Agents think in threads. There are enough of them that a slow model holds up no other table."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(MAX_TABLES))
    yield


def listen_on(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot listen on {plain(host)}, port {port}: {plain(error)}; try another --port") from None


def addresses(listener: socket.socket) -> list[str]:
    """Where a browser finds the server. Those that other devices can reach come first."""
    host, port = listener.getsockname()[:2]
    hosts = [host]
    if ipaddress.ip_address(host).is_unspecified:
        own = [each.address for its in psutil.net_if_addrs().values() for each in its if each.family == listener.family]
        usable = [address for address in map(ipaddress.ip_address, own) if not address.is_link_local]
        hosts = [str(address) for address in sorted(usable, key=lambda address: address.is_loopback)]
    return [f"http://[{each}]:{port}" if ":" in each else f"http://{each}:{port}" for each in hosts]


def read_link(link: str) -> str:
    """The value of `--link`, as a browser gives its origin."""
    parts = urlsplit(link.lower())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/") or parts.query:
        raise InputError(f"--link is an address with no path, such as https://games.example.org; got {quoted(link)}")
    return f"{parts.scheme}://{parts.netloc}"


def make_server(site: Site) -> uvicorn.Server:
    """It keeps no access log, which would hold the visitors' addresses."""
    config = uvicorn.Config(
        site.app,
        access_log=False,
        log_level="warning",
        ws_max_size=_MAX_FRAME_BYTES,
        ws_ping_interval=10,
        ws_per_message_deflate=False,
        limit_concurrency=2 * MAX_CONNECTIONS,
        timeout_graceful_shutdown=2,
    )
    return uvicorn.Server(config)


def _as_address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(name)
    return None
