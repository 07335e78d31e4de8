"""The last samples, as the state folder keeps them."""

from io import BytesIO

import numpy as np
import pandas as pd

from netcartography.errors import InputError
from netcartography.numerics.state import load_state, save_state
from netcartography.service.config import Config
from netcartography.units import format_duration

KIND, VERSION = "window of loads", 1


def pack_window(window: pd.DataFrame, config: Config) -> bytes:
    arrays = {
        "time": window.index.asi8,
        "step": config.step.total_seconds(),
        "counters": np.array(window.columns, str),
        "loads": window.to_numpy(),
    }
    save_state(saved := BytesIO(), KIND, VERSION, arrays)
    return saved.getvalue()


def unpack_window(saved: bytes, config: Config) -> pd.DataFrame:
    arrays = load_state(BytesIO(saved), KIND, VERSION)
    if arrays["step"] != config.step.total_seconds():
        raise InputError(
            f"{config.state} holds samples of {format_duration(float(arrays['step']))}. "
            "Set step back to that, or choose another state folder."
        )
    time = pd.DatetimeIndex(arrays["time"].view("datetime64[us]"), tz="UTC", name="time")
    return pd.DataFrame(arrays["loads"], time, arrays["counters"].tolist())
