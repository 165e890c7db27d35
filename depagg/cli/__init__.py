"""The `depagg` command. Nothing here imports numpy until a command runs."""

import os
import signal
import sys
from contextlib import suppress
from typing import Any, NoReturn

import click

from depagg import __version__
from depagg.cli.aggregate import aggregate
from depagg.cli.evaluate import evaluate
from depagg.cli.fit import fit
from depagg.cli.merge import merge
from depagg.cli.rank import rank
from depagg.errors import DepaggError

_BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")


class _Program(click.Group):
    """Turns every expected way of failing into a message and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        # The matrices are tiny: threads would only compete with --jobs.
        for variable in _BLAS_THREADS:
            os.environ.setdefault(variable, "1")
        with suppress(ValueError):  # Only the main thread may set a handler.
            signal.signal(signal.SIGTERM, _terminate)
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
        except DepaggError as error:
            _fail(error)
        except KeyboardInterrupt:
            sys.exit(128 + signal.SIGINT)
        except BrokenPipeError:
            _abandon_stdout()
            sys.exit(141)
        except OSError as error:
            hint = "Check the path, its permissions and the free space."
            _fail(DepaggError(error.strerror or str(error), hint, error.filename))
        except MemoryError:
            _fail(DepaggError("out of memory", "Give fewer inputs, or pass --jobs 1."))
        return result


def _terminate(number: int, _frame: object) -> None:
    """Leave by an exception, so that partial outputs are removed."""
    sys.exit(128 + number)


def _fail(error: DepaggError) -> NoReturn:
    click.echo(f"error: {error}", err=True)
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
    commands=[merge, evaluate, rank, fit, aggregate],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="\b\nExample:\n  depagg merge parses/*.conllu -o merged.conllu",
)
@click.version_option(__version__, prog_name="depagg")
def main() -> None:
    """Merge several dependency parsers' output into one better parse, with no labelled data."""
