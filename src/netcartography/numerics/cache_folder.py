"""Somewhere for numba to keep compiled code. It refuses to define a cached function if it can write nowhere."""

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path


def provide_cache_folder() -> None:
    """numba tries NUMBA_CACHE_DIR, the package and the user's cache. Failing those, it gets a folder for this run."""
    home = os.path.expanduser("~")  # noqa: PTH111  (Path.home() raises for a user who has none)
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or f"{home}/.cache", "numba")
    usual = os.environ.get("NUMBA_CACHE_DIR"), Path(__file__).with_name("__pycache__"), user_cache
    if any(_can_write(Path(folder).absolute()) for folder in usual if folder):
        return
    # Never a folder that others could have prepared, since numba runs what it finds there.
    os.environ["NUMBA_CACHE_DIR"] = private = tempfile.mkdtemp(prefix="netcarto-")
    atexit.register(shutil.rmtree, private, ignore_errors=True)
    if numba := sys.modules.get("numba"):
        numba.config.reload_config()


def _can_write(folder: Path) -> bool:
    nearest = next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
    return os.access(nearest, os.W_OK | os.X_OK)
