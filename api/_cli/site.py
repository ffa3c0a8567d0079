"""The commands `site` and `serve`."""

import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from lossary.reference.build import build_site, render
from lossary.reference.server import listening


def site(folder: Path, /) -> None:
    """Write the reference site and its JSON to a folder, for any static host.

    Parameters
    ----------
    folder
        Where to write. An earlier build there is replaced, and other files are kept.
    """
    print("Building the site.", file=sys.stderr)
    build_site(folder)
    print(f"Wrote the site to {folder}")


def serve(*, port: int = 8000, host: str = "127.0.0.1") -> None:
    """Serve the reference site and its JSON until Ctrl-C.

    Parameters
    ----------
    port
        The port to listen on; 0 takes any free one.
    host
        The address to listen on. With the default, only this machine can connect.
    """
    with (
        tempfile.TemporaryDirectory(prefix="lossary-") as folder,
        listening(Path(folder), host, port) as server,
    ):
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the folder is removed
        print("Building the site.", file=sys.stderr)
        render(Path(folder))
        with suppress(KeyboardInterrupt):
            print(f"Serving at http://{host}:{server.server_port}/ until Ctrl-C.", flush=True)
            server.serve_forever()
