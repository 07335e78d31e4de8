"""The marked blocks of docs/figures.md. Each holds what one benchmark printed, and where it ran."""

import os
import platform
import re
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.settings import CHECKOUT

FIGURES = CHECKOUT / "docs" / "figures.md"
BLOCK = re.compile(r"^<!-- begin (\w+) -->$.*?^<!-- end \1 -->$", re.MULTILINE | re.DOTALL)
PROCESSORS = Path("/proc/cpuinfo")


def block_names(path: Path) -> list[str]:
    return BLOCK.findall(path.read_text(encoding="utf-8"))


def write_block(path: Path, name: str, tables: str) -> None:
    origin = f"`python -m benchmarks {name}`, on {datetime.now(UTC):%Y-%m-%d}; {machine()}."
    block = f"<!-- begin {name} -->\n{tables}\n\n{origin}\n<!-- end {name} -->"
    text = BLOCK.sub(lambda found: block if found[1] == name else found[0], path.read_text(encoding="utf-8"))
    path.write_text(text, encoding="utf-8")


def machine() -> str:
    # On Linux, platform.processor() gives only the architecture.
    models = re.findall(r"model name\s*: (.+)", PROCESSORS.read_text()) if PROCESSORS.exists() else []
    return f"{models[0] if models else platform.processor() or platform.machine()}, {os.cpu_count()} CPUs"
