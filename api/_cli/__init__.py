"""The command line: its commands, and what becomes of their errors and warnings."""

import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from cyclopts import App, CycloptsError

from lossary.adapters.display.tables import plain
from lossary.adapters.extras import MissingExtraError
from lossary.losses.errors import InputError, LossaryWarning

# The summaries are kept here so that `lossary --help` imports no command.
_COMMANDS = {
    "demo": ("demo", "Run a first weighted evaluation on bundled data."),
    "evaluate": ("evaluate", "Cross-validate a model on a file."),
    "score": ("score", "Score the predictions in a file."),
    "curve": ("curve", "Draw a curve from a file."),
    "info": ("lookup", "Explain a loss or metric, under any of its names."),
    "search": ("lookup", "Find losses and metrics by words."),
    "translate": ("lookup", "Give another library's name as ours, or ours as theirs."),
    "serve": ("site", "Serve the reference site on this machine."),
    "site": ("site", "Write the reference site to a folder."),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return the exit code: 2 for bad input, else the command's own, or 0."""
    tokens = list(sys.argv[1:] if argv is None else argv)
    if sys.stdout is None:
        return _refuse("Standard output is closed. To discard it, send it to the null device.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    app = _app(tokens)

    def worded(problem: Warning | Exception | str) -> str:
        if not isinstance(problem, InputError | LossaryWarning):
            return str(problem)
        from lossary._cli.printing.spelling import as_flags

        arguments = app[tokens[0]].assemble_argument_collection()
        return as_flags(problem.message, {name for each in arguments for name in each.names})

    try:
        with _warnings_as_lines(worded), _ending_on_sigterm():
            code = app(tokens)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Python flushes standard output again at exit, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except CycloptsError as error:
        error.verbose = False
        command = " ".join(["lossary", *(error.command_chain or ())])
        return _refuse(f"{error}\nSee `{command} --help`.")
    except (InputError, MissingExtraError) as error:
        return _refuse(worded(error))
    except OSError as error:
        return _refuse(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    return code if isinstance(code, int) else 0


def _app(tokens: list[str]) -> App:
    app = App(
        name="lossary",
        help="Look up losses and metrics, score predictions and evaluate models, all weighted.",
        version=_version,
        result_action="return_value",
        print_error=False,
        exit_on_error=False,
        suppress_keyboard_interrupt=False,
    )
    for place, (name, (module, summary)) in enumerate(_COMMANDS.items()):
        shown = None if tokens[:1] == [name] else summary  # its own help is its docstring
        app.command(f"lossary._cli.{module}:{name}", name=name, help=shown, sort_key=place)
    return app


def _version() -> str:
    from importlib.metadata import version

    return version("lossary")


def _refuse(message: str) -> int:
    print("error:", "\n".join(map(plain, message.split("\n"))), file=sys.stderr)
    return 2


@contextmanager
def _ending_on_sigterm() -> Iterator[None]:
    """As an exception, so that temporary files are removed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def _warnings_as_lines(worded: Callable[[Warning | str], str]) -> Iterator[None]:
    shown: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        line = plain(" ".join(worded(message).split()))
        if line not in shown:
            shown.add(line)
            print("warning:", line, file=sys.stderr)

    with warnings.catch_warnings():
        warnings.simplefilter("always", LossaryWarning)
        warnings.showwarning = show
        yield
