"""Start the service, and run it until it is told to stop."""

import socket

import uvicorn

from netcartography.errors import InputError
from netcartography.service.config import Config, Server
from netcartography.service.feeds import Feed
from netcartography.service.problems import log
from netcartography.service.service import Service
from netcartography.service.store import open_store
from netcartography.service.watcher import Now, Watcher, wall_clock
from netcartography.service.web import web_app


def serve(config: Config, feed: Feed, now: Now = wall_clock, *, speed: float = 1) -> None:
    """A `speed` other than one is the demo's, whose page says that it is simulated."""
    token = config.server.token()
    with open_store(config.state) as store, _listen(config.server) as listener:
        service = Service(Watcher(config, store, feed, now))
        app = web_app(service, token, simulated=speed != 1)
        host, port = listener.getsockname()[:2]
        log.info("Serving on http://%s:%d", f"[{host}]" if ":" in host else host, port)
        settings = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=3)
        with service.running(speed):
            uvicorn.Server(settings).run([listener])


def _listen(server: Server) -> socket.socket:
    family = socket.AF_INET6 if ":" in server.host else socket.AF_INET
    try:
        return socket.create_server((server.host, server.port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {server.host} port {server.port}: {error.strerror}. Choose another."
        ) from None
