"""Results that show their arrays' shapes in place of their values."""

from dataclasses import fields
from typing import Any

import numpy as np


class Brief:
    """A base for a dataclass that has `repr=False`."""

    def __repr__(self: Any) -> str:
        shown = (f"{field.name}={_brief(getattr(self, field.name))}" for field in fields(self))
        return f"{type(self).__name__}({', '.join(shown)})"


def _brief(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"<array {value.shape}>"
    if isinstance(value, tuple):
        return f"({', '.join(map(_brief, value))})"
    return f"{value:.4g}" if isinstance(value, float) else repr(value)
