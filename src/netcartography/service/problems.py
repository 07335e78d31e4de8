"""What is going wrong in each part of the service. A failure is said once, and the part tries again."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from netcartography.errors import InputError

Part = Literal["topology", "loads", "counters", "probes", "tracker", "storage", "view", "alertmanager", "webhook"]

log = logging.getLogger("netcarto")


class Problems:
    def __init__(self) -> None:
        self._messages: dict[Part, str] = {}

    @property
    def current(self) -> dict[Part, str]:
        return self._messages.copy()

    def set(self, part: Part, message: str | None, *, unforeseen: bool = False) -> None:
        if message is None:
            if self._messages.pop(part, None):
                log.info("%s: working again", part)
        elif self._messages.get(part) != message:
            self._messages[part] = message
            log.warning("%s: %s", part, message, exc_info=unforeseen)

    @contextmanager
    def attempt(self, part: Part) -> Iterator[None]:
        """Run a block for its part, and outlive any failure in it."""
        try:
            yield
        except sqlite3.Error as error:
            self.set("storage", f"The state cannot be saved or read ({error}). Check the disk's free space.")
        except (InputError, OSError) as error:
            self.set(part, str(error))
        except Exception as error:
            self.set(part, f"An internal error ({type(error).__name__}). The log has the details.", unforeseen=True)
        else:
            self.set(part, None)
