"""Serving a built site."""

import errno
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, ClassVar

from lossary.losses.errors import InputError


class _Handler(SimpleHTTPRequestHandler):
    # Browsers refuse a module of another type, and Windows' registry often has another.
    extensions_map: ClassVar = {".js": "text/javascript"}  # type: ignore[misc]

    def log_message(self, *_: Any) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


def listening(folder: Path, host: str, port: int) -> ThreadingHTTPServer:
    """A server that holds its port, and has yet to be started. Port 0 takes any free one."""
    if not 0 <= port <= 65535:
        raise InputError(f"A port is a number from 0 to 65535, not {port}.")
    try:
        return _Server((host, port), partial(_Handler, directory=str(folder)))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is taken. Pass another with --port, or --port 0 for any free one."
            ) from None
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
