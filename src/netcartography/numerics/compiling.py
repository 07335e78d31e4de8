"""How the inner loops are compiled.

A cached function holds a copy of those that it calls, and is renewed only when its own file changes.
"""

from numba import njit
from numba.extending import register_jitable

_ARITHMETIC = {"fastmath": {"contract", "reassoc", "arcp"}, "error_model": "numpy"}

compiled = njit(cache=True, nogil=True, no_cfunc_wrapper=True, **_ARITHMETIC)
# For the helpers of compiled functions. It compiles faster, as a call from Python runs it as plain Python.
subroutine = register_jitable(no_cfunc_wrapper=True, **_ARITHMETIC)
