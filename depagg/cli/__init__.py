"""The `depagg` command. Nothing here imports numpy until a command runs."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NoReturn

import click

from depagg._version import __version__
from depagg.cli.commands import COMMANDS
from depagg.errors import DepaggError, printable
from depagg.machine import keep_freed_memory

_BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_BROKEN_PIPE_STATUS = 141  # 128 + SIGPIPE, which Windows lacks
_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Program(click.Group):
    """Turns every expected way of failing into a message and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # click would sort them.

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _mend_standard_streams()
        with _explaining_failures():  # --help and --version write here.
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        _tune_process()
        for number in _ENDING_SIGNALS:
            with suppress(ValueError):  # Only the main thread may set a handler.
                if signal.getsignal(number) == signal.SIG_DFL:  # Not under nohup.
                    signal.signal(number, _terminate)
                    ctx.call_on_close(partial(signal.signal, number, signal.SIG_DFL))
        with _explaining_failures():
            return super().invoke(ctx)


def _tune_process() -> None:
    """Settings for speed, which only a program may make, and not a library."""
    keep_freed_memory()
    # Nearly all objects come from imports, so the search for cycles among them finds nothing.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def _mend_standard_streams() -> None:
    """Python has None for a closed stream. In its place, stdout fails and the others are empty."""
    for name, mode, access in (
        ("stdin", "r", os.O_RDONLY),
        ("stdout", "w", os.O_RDONLY),
        ("stderr", "w", os.O_WRONLY),
    ):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a letter of some name.
        sys.stdout.reconfigure(errors="backslashreplace")


@contextmanager
def _explaining_failures() -> Iterator[None]:
    """Exit with a message on an error. On a signal, the status is 128 + its number."""
    try:
        yield
        sys.stdout.flush()
    except DepaggError as error:
        _fail(error)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        _abandon_stdout()
        sys.exit(_BROKEN_PIPE_STATUS)
    except OSError as error:
        hint = "Check the path, its permissions and the free space."
        _fail(DepaggError(error.strerror or str(error), hint, error.filename))
    except MemoryError:
        _fail(DepaggError("out of memory", "Give fewer inputs, or pass --jobs 1."))


def _terminate(number: int, _frame: object) -> None:
    """Leave by an exception, so that partial outputs are removed."""
    sys.exit(128 + number)


def _fail(error: DepaggError) -> NoReturn:
    click.echo("\n".join(map(printable, f"error: {error}".split("\n"))), err=True)
    try:
        sys.stdout.flush()
    except OSError:
        _abandon_stdout()
    sys.exit(1)


def _abandon_stdout() -> None:
    """Keep Python from trying, and failing, to flush it once more at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(
    "depagg",
    cls=_Program,
    commands=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="\b\nExample:\n  depagg merge parses/*.conllu -o merged.conllu",
)
@click.version_option(__version__, prog_name="depagg")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Merge several dependency parsers' output into one better parse, and build treebanks.

    A merge needs no annotation, but learns from any that you have. `depagg COMMAND --help`
    explains a command.
    """
    # The matrices are tiny: threads would only compete with --jobs. A parser needs its threads.
    for variable in _BLAS_THREADS if ctx.invoked_subcommand != "parse" else ():
        os.environ.setdefault(variable, "1")
