"""Checks on the arrays and numbers that callers hand to a method."""

import math
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from netcartography.errors import InputError
from netcartography.numerics.arrays import Floats

RoutingLike: TypeAlias = ArrayLike | sparse.sparray | sparse.spmatrix


def checked_data(data: ArrayLike, columns: int | None = None) -> Floats:
    """A C-ordered (samples, columns) array in which NaN is the only value that is not finite."""
    array = _real_array(data, "data")
    if array.ndim != 2 or not array.size:
        raise InputError(f"data has shape {array.shape}. Give a table with a row per sample and a column per link.")
    if columns is not None and array.shape[1] != columns:
        raise InputError(f"data has {array.shape[1]} columns, but the model was made for {columns}.")
    if np.isinf(array).any():
        row, column = np.argwhere(np.isinf(array))[0]
        raise InputError(f"data is infinite at row {row}, column {column}. Mark a missing value with NaN.")
    return array


def checked_training_data(data: ArrayLike) -> Floats:
    array = checked_data(data)
    if np.isnan(array).all():
        raise InputError("Every value of data is missing. Give at least one measurement.")
    return array


def checked_routing(routing: RoutingLike, links: int | None = None) -> sparse.csc_array:
    """A copy of a dense or sparse (links, flows) matrix, with no stored zeros or repeated entries."""
    given: Any = routing if sparse.issparse(routing) else _real_array(routing, "routing")
    if given.ndim != 2 or 0 in given.shape:
        raise InputError(f"routing has shape {given.shape}. Give a matrix with a row per link and a column per flow.")
    if links is not None and given.shape[0] != links:
        mend = "Transpose routing." if given.shape[1] == links else "Time runs along the rows of data."
        raise InputError(f"routing has {given.shape[0]} rows, but data has {links} links. {mend}")
    matrix = sparse.csc_array(given, copy=True)
    matrix.data = _real_array(matrix.data, "routing")
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if not np.isfinite(matrix.data).all():
        raise InputError("routing holds NaN or an infinite value. Give the share of each flow that each link carries.")
    return matrix


def routing_or_identity(routing: RoutingLike | None, links: int) -> sparse.csc_array:
    """With no routing, every link is a flow of its own."""
    return sparse.eye_array(links, format="csc") if routing is None else checked_routing(routing, links)


def require_positive(**numbers: float | None) -> None:
    """None passes: it asks for a default."""
    for name, number in numbers.items():
        if number is not None and not (isinstance(number, Real) and 0 < float(number) < math.inf):
            raise InputError(f"{name} is {number}. Give a positive, finite number.")


def require_non_negative(**numbers: float | None) -> None:
    for name, number in numbers.items():
        if number is not None and not (isinstance(number, Real) and 0 <= float(number) < math.inf):
            raise InputError(f"{name} is {number}. Give a finite number that is zero or more.")


def require_count(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and not (isinstance(count, Integral) and count >= 1):
            raise InputError(f"{name} is {count}. Give a whole number that is 1 or more.")


def require_forgetting(forgetting: float) -> None:
    if not (isinstance(forgetting, Real) and 0 < forgetting <= 1):
        raise InputError(f"forgetting is {forgetting}. Give a factor above 0 and at most 1, such as 0.99.")


def _real_array(values: Any, name: str) -> Floats:
    try:
        if np.iscomplexobj(values):
            raise TypeError("it is complex")
        return np.asarray(np.ma.asarray(values, np.float64).filled(np.nan), order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not a dense array of real numbers: {error}.") from error
