"""The service's TOML file."""

import ipaddress
import re
import tomllib
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from netcartography.analysis.detection.triage import USUAL_PER_DAY
from netcartography.analysis.incidents import Kind
from netcartography.errors import InputError
from netcartography.io.options import LoadOptions
from netcartography.io.probe_options import DelayOptions
from netcartography.io.text import naming, read_text
from netcartography.service.config_values import Duration, ExistingPath, LocalPath, Url, beside_config, read_secret

SHORTEST_TOKEN = 16
OWN_LABELS = {"alertname", "incident", "kind", "source", "target"}

ReceiverName = Literal["alertmanager", "webhook"]


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


@dataclass(frozen=True, kw_only=True)
class Source(LoadOptions):
    """Where to read, with the reader's options. `source` may hold a password."""

    source: str = field(repr=False)

    @property
    def is_server(self) -> bool:
        return "://" in self.source

    @property
    def options(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name not in ("source", "since", "until", "step")}


@dataclass(frozen=True, kw_only=True)
class ProbeSource(DelayOptions, Source):
    @property
    def options(self) -> dict[str, Any]:
        return super().options | {"probe_selector": self.probe_selector or self.selector}


def _placed(section: Source, info: ValidationInfo) -> Source:
    if section.since or section.until or section.step:
        raise ValueError("since, until and step do not belong here. Set history and step at the top of the file")
    if not section.is_server and re.search(r"@|:\d+(/|$)", section.source):
        # Not repeated, since an address may hold a password.
        raise ValueError("the source looks like a server's address. Start it with http:// or https://")
    paths: dict[str, Any] = {
        name: beside_config(value, info) for name, value in vars(section).items() if isinstance(value, Path)
    }
    source = section.source if section.is_server else str(beside_config(Path(section.source), info))
    return replace(section, source=source, **paths)


class Server(Section):
    host: str = "127.0.0.1"
    port: int = Field(default=9810, ge=0, le=65535)
    token_file: LocalPath | None = None

    def token(self) -> str | None:
        if self.token_file is None:
            return None
        token = read_secret(self.token_file, "server.token_file")
        if len(token) < SHORTEST_TOKEN:
            raise InputError(f"server.token_file: the token is too short. Give {SHORTEST_TOKEN} characters or more.")
        return token

    @model_validator(mode="after")
    def _guarded(self) -> Self:
        if not (self.token_file or is_loopback(self.host)):
            raise ValueError(f"other machines may reach {self.host!r}. Give a token_file, or listen on 127.0.0.1")
        return self


class Receiver(Section):
    url: Url
    token_file: LocalPath | None = None
    ca_file: ExistingPath | None = None

    def token(self, name: ReceiverName) -> str | None:
        return read_secret(self.token_file, f"alerts.{name}.token_file") if self.token_file else None


class Alerts(Section):
    # An operator's other monitoring already pages for a link that goes down, and a misread harms no traffic.
    kinds: tuple[Kind, ...] = ("flow", "unexplained")
    least_score: float = 0
    labels: dict[Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")], str] = {}
    alertmanager: Receiver | None = None
    webhook: Receiver | None = None

    @property
    def receivers(self) -> dict[ReceiverName, Receiver]:
        return {name: receiver for name in get_args(ReceiverName) if (receiver := getattr(self, name))}

    @model_validator(mode="after")
    def _labels_are_free(self) -> Self:
        if taken := OWN_LABELS & self.labels.keys():
            raise ValueError(f"the service sets the label {min(taken)!r} itself. Choose another name")
        return self


class Maintenance(Section):
    start: AwareDatetime
    end: AwareDatetime
    routers: frozenset[str] = frozenset()

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.end <= self.start:
            raise ValueError("the end is not after the start")
        return self


class Config(Section):
    topology: LocalPath
    loads: Annotated[Source, AfterValidator(_placed)]
    probes: Annotated[ProbeSource, AfterValidator(_placed)] | None = None
    routes: LocalPath | None = None
    state: LocalPath = Field(Path("state"), validate_default=True)
    step: Duration = Field(timedelta(minutes=5), ge=timedelta(seconds=1), le=timedelta(hours=1))
    lag: Duration | None = None
    history: Duration = timedelta(days=2)
    retention: Duration = timedelta(days=90)
    max_per_day: float = Field(USUAL_PER_DAY, gt=0, allow_inf_nan=False)
    server: Server = Server()
    alerts: Alerts = Alerts()
    maintenance: tuple[Maintenance, ...] = ()

    @property
    def delay(self) -> timedelta:
        """From the start of a sample until it is whole. Counts need one more poll after its end."""
        counts = self.loads.is_server or self.loads.counters
        return self.step + (self.step * counts if self.lag is None else self.lag)

    @property
    def stale_after(self) -> timedelta:
        """The age at which the newest sample is too old. It leaves time to wait for late counters."""
        return self.delay + 5 * self.step

    @model_validator(mode="after")
    def _long_enough(self) -> Self:
        if self.history <= self.stale_after or self.retention < self.history:
            raise ValueError("history must be ten steps or more, and retention no shorter than history")
        return self


def read_config(path: Path) -> Config:
    """Paths in the file are taken from its own folder."""
    with naming(path):
        try:
            return Config.model_validate(tomllib.loads(read_text(path)), context=path.absolute().parent)
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"this is not TOML: {error}. Mend it.") from None
        except ValidationError as error:
            # Pydantic's own text repeats the value, which may be a secret.
            raise InputError(" ".join(map(_complaint, error.errors()))) from None


def _complaint(error: Any) -> str:
    plainer = {
        "missing": "this setting is needed",
        "extra_forbidden": "there is no such setting",
        "unexpected_keyword_argument": "there is no such setting",
        **dict.fromkeys(("tuple_type", "frozen_set_type"), "give a list, in square brackets"),
        "timezone_aware": "give the time with its zone, as in 2027-01-09T22:00:00Z",
    }
    cause = plainer.get(error["type"], error["msg"].removeprefix("Value error, ").rstrip("."))
    place = ".".join(str(part + 1 if isinstance(part, int) else part) for part in error["loc"])
    return f"{place}: {cause}." if place else f"{cause}."
