"""How the inner loops are compiled.

A cached function holds a copy of those that it calls, and is renewed only when its own file changes.
"""

from typing import Any

from numba import njit
from numba.extending import register_jitable

_OPTIONS: dict[str, Any] = {
    "fastmath": {"contract", "reassoc", "arcp"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}

compiled = njit(cache=True, nogil=True, **_OPTIONS)
# For the helpers of compiled functions. It compiles faster, as a call from Python runs it as plain Python.
subroutine = register_jitable(**_OPTIONS)
