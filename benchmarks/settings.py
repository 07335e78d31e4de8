"""What the runner's `--quick` changes: the inputs are small, and no picture in docs/ is replaced."""

import io
import os
from pathlib import Path
from typing import TypeVar

CHECKOUT = Path(__file__).resolve().parents[1]
QUICK_VARIABLE = "NETCARTO_BENCH_QUICK"
QUICK = bool(os.environ.get(QUICK_VARIABLE))

Size = TypeVar("Size")


def sized(full: Size, quick: Size) -> Size:
    return quick if QUICK else full


def picture(name: str) -> Path | io.BytesIO:
    return io.BytesIO() if QUICK else CHECKOUT / "docs" / "images" / name
