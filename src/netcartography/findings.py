"""Something about the data or the topology that the user should know, but that does not stop the job."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Finding:
    """`subject` is the counter, link or router concerned, or empty. `message` is a whole sentence or two."""

    severity: Severity
    kind: str
    subject: str
    message: str
