"""The `netcarto` command. A module per command parses, calls and prints; each imports its job only when run."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from cyclopts import App, CycloptsError, Parameter, UnusedCliTokensError

from netcartography.errors import InputError, WorkerError

COMMANDS = (
    "demo",
    "analyze",
    "detect",
    "fill",
    "demands",
    "check",
    "delays",
    "probes",
    "pca",
    "cascades",
    "simulate",
    "watch",
)
FAILED, BAD_INPUT = 1, 2


def _shown(default: object) -> Any:
    """A flag that is off, or a list that is empty, goes without saying."""
    return None if default is None or default is False or default == () else str(default)


def build_app() -> App:
    app = App(
        name="netcarto",
        help="Map a network's traffic and incidents from its link counters.",
        help_format="plaintext",  # a Markdown parser would take a quarter of the time that --help needs
        default_parameter=Parameter(negative=(), show_default=_shown),
        result_action="return_value",
    )
    for position, name in enumerate(COMMANDS):
        app.command(getattr(import_module(f"{__name__}.{name}"), name), sort_key=position)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    # Spares the last collection of every object that the libraries made, which takes a fifth of a second.
    atexit.register(gc.freeze)
    try:
        build_app()(arguments, exit_on_error=False, print_error=False)
    except BrokenPipeError:
        # The summary's reader, such as `head`, has had enough. The files are written by then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except UnusedCliTokensError:
        # The words are not repeated: they may be the secret half of a header.
        _refuse("Some words belong to no option. Put quotes around a value that holds spaces.")
    except CycloptsError as error:
        from netcartography.distributed.mpi import launch

        if launch()[0]:
            sys.exit()  # every MPI rank parses the same options, and the first says what is wrong
        _refuse(error)
    except (InputError, OSError) as error:
        _refuse(error)
    except WorkerError as error:
        _refuse(error, FAILED)
    except MemoryError:
        _refuse(
            "The memory ran out. Give less data, or for a long history fewer --workers or a shorter --window.", FAILED
        )


def _refuse(cause: object, status: int = BAD_INPUT) -> NoReturn:
    print(f"netcarto: {cause}", file=sys.stderr)
    sys.exit(status)
