"""Running the app until it is told to stop."""

import logging
import signal
import socket

import uvicorn

from ..solver import Solver
from .app import create_app


def serve(solver: Solver, host: str, port: int, queue: int, log_text: bool) -> None:
    """At SIGTERM it stops listening, answers what it has accepted, and returns."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except (OSError, OverflowError) as error:
        raise OSError(f"can't listen on {host} port {port}: {error}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        create_app(solver, queue, log_text), log_level="warning", access_log=False, server_header=False
    )
    server = uvicorn.Server(config)
    signal.signal(signal.SIGTERM, server.handle_exit)  # uvicorn raises the signal again once it has finished
    logging.getLogger("penjing").info(
        "serving on http://%s:%d", f"[{host}]" if ":" in host else host, listener.getsockname()[1]
    )
    server.run([listener])
